"""Short sentences about a name. Those about one entity have a few content words in common."""

from typing import NamedTuple

from fitting.generators import pools
from fitting.generators.chance import Chance, listed
from fitting.generators.words import capitalised, plural

THEMES = [
    theme.split()
    for theme in listed("""
    surgeon transplant kidney theatre donor hospital graft recovery, striker goal derby transfer stadium squad header,
    novelist manuscript thriller publisher chapter prize trilogy, astronomer comet telescope orbit galaxy eclipse dome,
    baker sourdough oven flour pastry crust market, senator budget amendment vote campaign hearing ballot,
    architect tower facade atrium concrete blueprint museum, farmer barley tractor drought orchard cattle subsidy,
    pilot runway cockpit airline turbulence cargo hangar, cellist sonata quartet recital rehearsal concerto encore,
    detective burglary suspect warrant witness alibi arrest, economist inflation tariff wage export recession currency,
    cyclist sprint stage climb peloton jersey crash, potter kiln glaze clay vase studio porcelain,
    botanist orchid fern seed greenhouse specimen pollen, engineer turbine blade gearbox prototype bearing rotor,
    teacher classroom pupil exam curriculum lesson algebra, barrister verdict jury libel tribunal settlement plea,
    diver wreck reef oxygen salvage lagoon anchor, director film premiere script camera sequel casting,
    nurse vaccine clinic infant dose shift outbreak, mayor tram zoning referendum precinct sewer levy,
    chemist catalyst solvent polymer reaction patent flask, jockey stallion racecourse saddle stable furlong trophy,
    historian archive empire charter dynasty parchment siege, programmer compiler kernel patch server release cache,
    tailor wool suit fabric collar workshop tweed, geologist quarry basalt fossil fault drilling sediment,
    broker bond dividend portfolio merger yield pension, vintner vineyard grape cellar vintage barrel frost,
    boxer bout title knockout gym referee rematch, painter canvas portrait gallery mural auction landscape,
    ranger forest wolf trail wildfire habitat poacher, captain ferry strait crew voyage dock gale,
    dentist implant enamel crown molar surgery brace, singer album ballad tour chorus label single,
    miner copper shaft ore smelter tunnel union, priest parish chapel sermon choir pilgrimage bell,
    journalist column scandal editor leak source newsroom, climber summit glacier rope avalanche ridge expedition,
    grocer warehouse shelf delivery supplier checkout discount, plumber boiler pipe radiator meter drain pump,
    linguist dialect grammar dictionary vowel corpus idiom, dancer ballet troupe solo costume tango stagehand,
    analyst invoice payroll ledger audit refund tax, mechanic engine brake garage clutch tyre van,
    librarian catalogue loan reader atlas reading donation, brewer ale hop malt keg tavern yeast,
    operator antenna signal tower bandwidth outage subscriber, administrator login password token session backup queue
    """)
]
VERBS = listed("""announced, praised, described, lost, won, opened, reviewed, delayed, defended, finished, sold,
    bought, showed, planned, rejected, found, changed, needs, offers, runs, keeps, handles, reported, expanded, tested,
    replaced, added, dropped, leads, visited, funded, built, checked, shared, moved, approved, questioned, covers""")
FRAMES = {
    1: listed("{n} {v} a {0}.|The {0} {v} {n}.|{n} {v} the {0} again.", "|"),
    2: listed("{n} {v} the {0} {1}.|The {0} of {n} {v} a {1}.|A {0} {1} was {v} by {n}.|{0} {n} {v} the {1}.", "|"),
    3: listed(
        """{n} {v} the {0} {1} after the {2}.|The {0} {n} {v} a {1} for the {2}.|{0} and {1} at {n} {v} the {2}.|
        After the {0}, {n} {v} its {1} {2}.|The {0} {1} {v} a {2} with {n}.|{n} is a {0} {1} with a {2}.""",
        "|",
    ),
    4: listed(
        """{0} {n} {v} the {1} {2} before the {3}.|The {0} {1} of {n} {v} a {2} in the {3}.|
        {n}, a {0} {1}, {v} the {2} {3}.|A {0} for the {1} {v} the {2} {3}, said {n}.""",
        "|",
    ),
    5: listed(
        """{0} {n} {v} two {1} as the {2} {3} {w} the {4}.|The {0}, {v} by {1} {n}, {w} its {2} {3} for the {4}.|
        {n} {v} a {0} {1} and {w} the {2} of the {3} {4}.""",
        "|",
    ),
}
CLAUSES = (" until the end of the {} {}.", ", according to a {} {} {}.", " despite {} over the {} of its {}.")
LONGEST = max(FRAMES)


class Story(NamedTuple):
    core: list[str]
    """The words that keep coming up."""
    theme: list[str]
    recall: float
    """How likely each of them is to be in a sentence."""
    rambling: float = 0
    """How likely a sentence is to have a further clause."""


def any_word(rng: Chance) -> str:
    return rng.choice(pools.english(rng.one("noun", "noun", "adjective")))


def content_words(rng: Chance, story: Story) -> list[str]:
    words = [word for word in story.core if rng.maybe(story.recall)]
    if story.recall > 0.6 and story.core[0] not in words:
        words.append(story.core[0])
    for _ in range(rng.randint(0 if len(words) > 1 else 1, 3)):
        words.append(rng.choice(story.theme) if rng.maybe(0.25) else any_word(rng))
    words = list(dict.fromkeys(words))[:LONGEST]
    return rng.shuffled([plural(word) if rng.maybe(0.08) else word for word in words])


def sentence(rng: Chance, name: str, story: Story) -> str:
    words = content_words(rng, story)
    text = rng.choice(FRAMES[len(words)]).format(*words, n=name, v=rng.choice(VERBS), w=rng.choice(VERBS))
    if rng.maybe(story.rambling):
        text = text[:-1] + rng.choice(CLAUSES).format(any_word(rng), rng.choice(story.theme), any_word(rng))
    return text if text.startswith(name) else capitalised(text)


def caption(rng: Chance, story: Story) -> str:
    """A title, as of a patent or a paper, which does not hold the name."""
    words = content_words(rng, story)
    if len(words) > 2:
        words.insert(rng.randint(1, len(words) - 1), rng.one("with a", "for", "for a", "of the", "and"))
    return capitalised(" ".join(words))
