"""Cases about people in text."""

from anyascii import anyascii

from fitting.generators import pools
from fitting.generators.cases.scene import Scene
from fitting.generators.cases.sentences import Story, caption
from fitting.generators.cases.things import aliases_of_firms
from fitting.generators.errors import misheard, nickname
from fitting.generators.rows import Entity
from fitting.generators.text.referents import household
from fitting.generators.words import proper

GENERATIONS = (
    (("Sr.", "Sr", "Senior", "Snr"), ("Jr.", "Jr", "Junior", "Jnr")),
    (("Sr.", "Sr", "Senior"), ("Jr.", "Jr", "Junior")),
    (("II",), ("III",)),
    (("III", "III", "3rd"), ("IV", "IV", "4th")),
    (("Jr.", "Jr"), ("III",)),
    (("the Elder",), ("the Younger",)),
    (("I",), ("II",)),
)
PLACEHOLDERS = ("", "", "N/A", "n/a", "-", "unknown", "NULL", "none", "?", "TBD", "--", "not available", " ")


def namesakes(scene: Scene) -> list[Entity]:
    rng, name = scene.rng, scene.population.full_name()
    stories = [scene.story(rng.uniform(0.75, 1)) for _ in range(rng.one(2, 2, 2, 3))]
    return [scene.told([name] * rng.randint(2, 4), it._replace(core=rng.some(it.theme, 3, 4))) for it in stories]


def namesakes_among_others(scene: Scene) -> list[Entity]:
    return namesakes(scene) + ids_are_text(scene) + ids_are_text(scene)


def ids_are_text(scene: Scene) -> list[Entity]:
    """Strangers, some with names that a careless reader takes for a number or a null."""
    odd = scene.rng.one("Null", "Nan", "True", "None", "1984", "Inf", "007")
    return [scene.told([odd if scene.rng.maybe(0.1) else scene.population.full_name()], scene.story())]


def aliases(scene: Scene) -> list[Entity]:
    rng = scene.rng
    if rng.maybe(0.4):
        return aliases_of_firms(scene)
    given = rng.choice([name for name in rng.choice(pools.names("en_US")[:2])[:120] if pools.nicknames(name)])
    surname = rng.one(proper(rng), scene.population.surname(), f"{proper(rng)}-{scene.population.surname()}")
    title, familiar = rng.one("Dr.", "Prof.", "Dr", "Rev."), f"{nickname(rng, given)} {surname}"
    others = [f"{surname}, {given}", f"{given[0]}. {surname}", f"{title} {given} {surname}", f"{title} {surname}"]
    others += [f"{title} {surname}, {given}", f"{surname.upper()}, {given}"]
    group = [scene.told([f"{given} {surname}", *rng.some([familiar, *rng.sample(others, 2)], 2, 3)], scene.story())]
    if rng.maybe(0.3):
        group.append(scene.told([f"{scene.population.given()} {surname}"], scene.story()))
    return group


def _bridged(scene: Scene, sides: list[list[str]], bridge: str) -> list[Entity]:
    """Two people in one line of work and one town, and a name that fits both. It belongs to the first."""
    story, cells = scene.story(0.95), scene.optional(0.6, town=scene.town())
    cells |= scene.optional(0.2, employer=scene.population.firm())
    stories = [scene.related(story) for _ in sides]
    group = [_captioned(scene, names, own, cells) for names, own in zip(sides, stories, strict=True)]
    group[0] += _captioned(scene, [bridge] * scene.rng.one(0, 1, 1, 2, 4), stories[0], cells)
    return group


def _captioned(scene: Scene, names: list[str], story: Story, cells: dict[str, str]) -> Entity:
    if scene.has("sentences", 0.3):
        return scene.told(names, story, **cells)
    return [{"name": name, "context": caption(scene.rng, story)} | cells for name in names]


def initial_bridge(scene: Scene) -> list[Entity]:
    given, surname, dot = scene.population.given(), scene.population.surname(), scene.rng.one(".", ".", "")
    sides = [scene.times(f"{given} {letter}{dot} {surname}") for letter in scene.rng.sample("ABCDEFGHJKLMNPRSTW", 2)]
    return _bridged(scene, sides, f"{given} {surname}")


def middle_names(scene: Scene) -> list[Entity]:
    (given, *middles), surname = scene.givens(8), scene.population.surname()
    middles = list({middle[0]: middle for middle in middles}.values())[:2]
    sides = [[f"{given} {middle} {surname}", f"{given} {middle[0]}. {surname}"] for middle in middles]
    return _bridged(scene, sides, f"{scene.rng.one(given, given[0] + '.')} {surname}")


def _generations(scene: Scene, name: str) -> list[list[str]]:
    rng = scene.rng
    return [
        [f"{name}{rng.one('', '', ',')} {rng.zipf(suffixes)}" for _ in range(rng.randint(2, 3))]
        for suffixes in rng.choice(GENERATIONS)
    ]


def suffix_bridge(scene: Scene) -> list[Entity]:
    name = f"{scene.population.given('m')} {scene.population.surname()}"
    return _bridged(scene, _generations(scene, name), name)


def surname_bridge(scene: Scene) -> list[Entity]:
    surname = scene.population.surname()
    given = [scene.population.given(sex) for sex in "fm"]
    return _bridged(scene, [scene.times(f"{name} {surname}") for name in given], surname)


def households(scene: Scene) -> list[Entity]:
    story, members = scene.story(0.9), {member.name: member for member in household(scene.population)}
    return [scene.told([name] * scene.rng.one(1, 1, 2), scene.related(story)) for name in members]


def generations(scene: Scene) -> list[Entity]:
    story, name = scene.story(), f"{scene.population.given('m')} {scene.population.surname()}"
    story = story._replace(core=story.core[: scene.rng.one(1, 2)])
    return [scene.told(names, scene.related(story)) for names in _generations(scene, name)]


def similarity_chain(scene: Scene) -> list[Entity]:
    """Each name is a letter or two from the last. Only the first two have a story in common."""
    rng, given, surname = scene.rng, scene.population.given(), proper(scene.rng)
    chain = [f"{given} {surname}", f"{given} {rng.one(surname + surname[-1], misheard(rng, surname))}"]
    for step in range(rng.randint(3, 5)):
        parts = chain[-1].split()
        part = parts[-(step % 2)]
        at = rng.randrange(1, len(part)) if len(part) > 1 else 0
        letters = [letter for letter in ("aeiou" if part[at] in "aeiou" else "lnrstd") if letter != part[at]]
        parts[-(step % 2)] = part[:at] + rng.choice(letters) + part[at + 1 :]
        chain.append(" ".join(parts))
    between = [[{"name": name}] for name in dict.fromkeys(chain[2:-1]) if name not in chain[:2]]
    last = chain[-1][:-2] + rng.one("strom", "ley", "ton", "ard")
    return [scene.told(chain[:2], scene.story(0.95)), *between, scene.told([last] * rng.one(1, 1, 2), scene.story(0.9))]


def _mixed_names(scene: Scene) -> list[tuple[str, str]]:
    (one, other), surname = scene.givens(2), scene.population.surname()
    return [(one, surname), (other, surname), (one, proper(scene.rng))]


def colleagues(scene: Scene) -> list[Entity]:
    rng, story = scene.rng, scene.story(1)
    cells, work = scene.optional(0.8, employer=scene.population.firm(), town=scene.town()), caption(rng, story)
    group = [[{"name": " ".join(name), "context": work} | cells] for name in _mixed_names(scene)]
    for entity in rng.some(group, 1, 2):
        blank = {header: rng.choice(PLACEHOLDERS) for header in ("context", *cells)}
        entity.append(entity[0] | (blank if rng.maybe(0.4) else {"context": caption(rng, story)}))
    return group


def names_alone(scene: Scene) -> list[Entity]:
    group = []
    for given, surname in _mixed_names(scene):
        name = f"{given} {surname}"
        others = [name, name.upper(), name.lower(), f"{surname}, {given}", anyascii(name), name.replace("a", "á", 1)]
        group.append([{"name": written} for written in [name, *scene.rng.some(others, 0, 2)]])
    return group


def blank_values(scene: Scene) -> list[Entity]:
    rng, population = scene.rng, scene.population
    cells = scene.optional(0.6, town=scene.town(), employer=population.firm())
    cells |= scene.optional(0.25, email=population.email(proper(rng), proper(rng)), phone=rng.code("617-5##-####"))
    blank = dict.fromkeys(("context", *cells), rng.choice(PLACEHOLDERS))
    if rng.maybe(0.35):
        first, second = scene.told([population.full_name()] * 2, scene.story(0.95), **cells)
        return [[first, second | dict.fromkeys(cells, blank["context"])]]
    nameless = rng.maybe(0.35)
    return [[{"name": rng.one("", " ") if nameless else population.full_name()} | blank] for _ in range(2)]
