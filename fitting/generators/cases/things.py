"""Cases about organisations, products and other things."""

from fitting.generators import pools
from fitting.generators.cases.scene import Scene
from fitting.generators.cases.series import numbered_series, product_series, series_one_word_apart
from fitting.generators.chance import listed
from fitting.generators.notations import LEGAL_FORMS, ROMAN
from fitting.generators.population import QUALIFIERS, TRADES
from fitting.generators.rows import Entity
from fitting.generators.text.referents import BODIES, EVENTS, SECTORS, TYPES, body_name
from fitting.generators.words import acronym, headline, plural, proper

BRANCHES = listed("""Canada, Europe, Australia, Asia, UK, Deutschland, Brasil, Holdings, Capital, Finance, Securities,
    Partners, Services, Ventures, Research, International, Trust, Leasing""")
COMPONENTS = listed("""Service, Queue, Engine, Store, Index, Scheduler, Portal, Policy, Pipeline, Cache, Dashboard,
    Record, Monitor, Table, Worker, Registry, Broker, Client, Token, Router""")
DISTANT_TYPES = [
    *(TYPES[kind] for kind in ("person", "organisation", "place")),
    listed("vessel, SHIP, VEHICLE, Ship, boat"),
    listed("animal, ANIMAL, ANIMAL, Animal, horse, species"),
    listed("work, WORK_OF_ART, FILM, Book, song, album, novel"),
    listed("product, PRODUCT, PRODUCT, Product, software"),
]
NEAR_TYPES = {
    "organisation": listed("organization, organisation, company, institution, group, agency, ORG, location, facility"),
    "place": listed("location, place, geo, city, region, facility, landmark, GPE"),
    "event": listed("event, document, agreement, law, concept, project, program"),
    "thing": listed("technology, product, concept, software, tool, method, system, library, framework, service"),
    "person": listed("person, author, scientist, individual, character, PER, expert, role"),
}


def aliases_of_firms(scene: Scene) -> list[Entity]:
    rng = scene.rng
    name = rng.one(body_name(rng), f"{proper(rng)} {rng.choice(SECTORS)} {rng.choice(TRADES[:25])}")
    letters = acronym(name)
    others = [f"the {name}", f"The {name}", name, f"{name} {rng.choice(rng.zipf(LEGAL_FORMS))}"]
    names = [name, rng.one(letters, letters, letters, ".".join(letters) + "."), *rng.some(others, 0, 2)]
    group = [scene.told(names, scene.story(rng.uniform(0.8, 1)))]
    if rng.maybe(0.7):
        words = [
            rng.choice([word for word in pool if word[0] == letter] or [letter + proper(rng).lower()])
            for letter, pool in zip(letters, (QUALIFIERS, *[SECTORS] * (len(letters) - 2), BODIES), strict=True)
        ]
        rival = " ".join([name.split()[0] if rng.maybe(0.5) else words[0], *words[1:]])
        group += [scene.told([rival] * rng.one(1, 1, 2), scene.story())] if rival != name else []
    return group


def legal_forms(scene: Scene) -> list[Entity]:
    rng, forms, trade = scene.rng, scene.rng.zipf(LEGAL_FORMS, 6), scene.rng.choice(TRADES)
    cells, story = scene.optional(0.75, town=scene.town()), scene.story()

    def firm(name: str, count: int) -> Entity:
        written = [f"{name}{rng.one('', '', '', ',')} {form}" for form in rng.some(forms, count, count)]
        written = [it.upper() if rng.maybe(0.2) else it for it in written + [name] * (count > 1 and rng.maybe(0.15))]
        if scene.has("contexts", 0.2):
            return scene.told(written, scene.related(story), **cells)
        return [{"name": it} | cells for it in written]

    rivals = [f"{proper(rng)} {rng.one(trade, trade, rng.choice(TRADES))}" for _ in range(rng.one(0, 1, 1))]
    return [firm(f"{proper(rng)} {trade}", rng.randint(2, 4)), *(firm(rival, rng.one(1, 1, 2)) for rival in rivals)]


def parent_subsidiary(scene: Scene) -> list[Entity]:
    rng, story = scene.rng, scene.story()
    stem = proper(rng) + rng.one("", f" {rng.choice(TRADES)}")
    forms = rng.sample(LEGAL_FORMS[:3] + LEGAL_FORMS[5:11], 3)
    names = rng.one(
        [stem, stem],
        [stem, *(f"{stem} {branch}" for branch in rng.some(BRANCHES, 1, 2))],
        [stem, *(f"{stem} {branch}" for branch in rng.some(BRANCHES, 1, 2))],
        [f"{stem} {rng.choice(BRANCHES[7:11])} {number}" for number in rng.one(ROMAN[:2], ("No. 1", "No. 2"))],
    )
    group = []
    for name, spellings in zip(names, forms, strict=False):
        written = [f"{name}{rng.one('', '', ',')} {rng.zipf(spellings, 1)}" for _ in range(rng.one(2, 2, 3))]
        if name != stem and rng.maybe(0.3):
            written[-1] = name
        own = scene.related(story)
        group.append(scene.told(written, own._replace(core=[proper(rng), *own.core][:4])))
    return group


def _series(scene: Scene, series: list[list[str]], recall: float) -> list[Entity]:
    """Entities that the names alone tell apart: the contexts of one are no more alike than those of two."""
    story = scene.story(recall)
    return [scene.told(names, scene.related(story)) for names in series]


def one_word_apart(scene: Scene) -> list[Entity]:
    return _series(scene, series_one_word_apart(scene.rng), scene.rng.one(0.15, 0.4, 0.7, 0.95))


def numbered_names(scene: Scene) -> list[Entity]:
    return _series(scene, numbered_series(scene.rng), scene.rng.one(0.3, 0.6, 0.9))


def model_codes(scene: Scene) -> list[Entity]:
    return _series(scene, product_series(scene.rng), scene.rng.one(0.6, 0.8, 0.95))


def spacing_variants(scene: Scene) -> list[Entity]:
    rng, group = scene.rng, []
    front, other = rng.sample([word for word in pools.english("noun") if len(word) > 3], 2)
    head, other_head = rng.sample(COMPONENTS, 2)
    middle = [rng.choice(pools.english("noun"))] if rng.maybe(0.15) else []
    names = [[front, *middle, head], *rng.some([[other, *middle, head], [front, *middle, other_head]], 0, 2)]
    for words, count in zip(names, (rng.randint(3, 5), rng.randint(1, 3), rng.randint(1, 2)), strict=False):
        lower, title = [word.lower() for word in words], [word.title() for word in words]
        forms = [separator.join(lower) for separator in (" ", "_", "-", rng.one(".", ""))]
        forms += ["".join(title), lower[0] + "".join(title[1:]), "_".join(lower).upper(), "-".join(title)]
        forms += [plural(" ".join(lower)), plural(" ".join(title))]
        group.append(scene.told([" ".join(title), *rng.sample(forms, count - 1)], scene.story(rng.uniform(0.4, 0.9))))
    return group


def same_name_types(scene: Scene) -> list[Entity]:
    rng, vocabulary = scene.rng, scene.pick("vocabulary", 0, 0, 0, 1, 2, 3, 4)
    name, group = rng.one(proper(rng), proper(rng), scene.population.full_name()), []
    kinds = rng.sample(DISTANT_TYPES[:3] if rng.maybe(0.4) else DISTANT_TYPES, rng.one(2, 2, 3))
    stories = [scene.story(rng.uniform(0.5, 0.9)) for _ in kinds]
    for types, story in zip(kinds, stories, strict=True):
        group.append(scene.told(scene.times(name), story, entity_type=types[vocabulary]))
    if rng.maybe(0.5):  # the second is named after the first, and says so
        group[1][0]["context"] += f" It is named after the {' '.join(stories[0].core[:2])}"
    return group


def type_drift(scene: Scene) -> list[Entity]:
    rng, case = scene.rng, scene.pick("case of types", str, str, str.upper, str.title)
    kind, word = rng.one(*NEAR_TYPES, "thing", "organisation"), proper(rng)
    name = {
        "organisation": f"{word} {rng.one('University', 'Hospital', 'Museum', 'Laboratory', *BODIES[:4])}",
        "place": f"{word} {rng.one('Valley', 'Harbour', 'Castle', 'Island')}",
        "event": rng.choice(EVENTS).format(word),
        "thing": rng.one(word, word, headline(f"{word} {rng.choice(COMPONENTS)}")),
        "person": scene.population.full_name(),
    }[kind]
    story = scene.story(rng.uniform(0.7, 0.95))
    group = [[scene.told([name], story, entity_type=case(it))[0] for it in rng.some(NEAR_TYPES[kind], 2, 4)]]
    if rng.maybe(0.3):
        group.append(scene.told([name], scene.story(), entity_type=case(rng.choice(DISTANT_TYPES[3:5])[0])))
    elif rng.maybe(0.4):
        group.append(scene.told([f"{word} {rng.choice(TRADES)}"], scene.story(), entity_type=case("organization")))
    return group
