"""Cases about people in tables."""

from fitting.generators.cases.scene import Scene
from fitting.generators.errors import abbreviated
from fitting.generators.notations import IDENTIFIERS, PHONES, any_date, any_phone, written_phone
from fitting.generators.rows import Entity, Row, joined
from fitting.generators.words import proper


def _named(scene: Scene, given: str, surname: str) -> Row:
    if scene.has("name in parts", 0.15):
        return scene.headed({"given": given, "surname": surname})
    return {"name": joined(given, surname)}


def _identifier(scene: Scene) -> str:
    prefix = scene.pick("prefix", "", "", scene.rng.code("??-"))
    return prefix + scene.rng.code(scene.pick("identifier", *IDENTIFIERS))


def _home(scene: Scene) -> Row:
    address = scene.population.address()
    return address | {"line": f"{scene.rng.scale(1, 300)} {address['street']}", "town": scene.town()}


def _address(scene: Scene, home: Row) -> Row:
    line = abbreviated(scene.rng, home["line"]) if scene.rng.maybe(0.2) else home["line"]
    town = home["town"] if scene.has("town in address", 0.7) and scene.rng.maybe(0.8) else ""
    return scene.headed({"address": joined(line, town, by=", ")}) | scene.optional(0.5, postcode=home["postcode"])


def different_ids(scene: Scene) -> list[Entity]:
    rng, person, town, group = scene.rng, scene.population.person(), scene.town(), []
    employer = scene.population.firm()
    for number in range(rng.one(2, 2, 2, 3)):
        cells = _named(scene, person["given"], person["surname"]) | scene.headed({"id": _identifier(scene)})
        cells |= scene.optional(0.8, dob=any_date(rng)) | scene.optional(0.15, employer=employer)
        count = rng.one(1, 2, 2) if number else rng.one(2, 2, 3)
        group.append(
            [cells | scene.optional(0.8, town=town if rng.maybe(0.85) else scene.town()) for _ in range(count)]
        )
    return group


def changed_surname(scene: Scene) -> list[Entity]:
    rng, population = scene.rng, scene.population
    given, old, new = " ".join(scene.givens(rng.one(1, 1, 1, 2))), population.surname(), proper(rng)
    shared = scene.optional(0.6, employer=rng.one(f"University of {proper(rng)}", population.firm()))
    shared |= scene.optional(0.3, town=scene.town())

    def person(given: str, surnames: list[str]) -> Entity:
        by_email = scene.has("email is the key", 0.2)
        key = {"email": population.email(given, surnames[0])} if by_email else {"id": _identifier(scene)}
        cells = scene.headed(key) | scene.optional(0.3, dob=any_date(rng)) | shared
        return [_named(scene, given, surname) | cells for surname in surnames]

    group = [person(given, [old] * rng.one(1, 1, 2) + [rng.one(new, new, new, f"{old}-{new}")] * rng.one(1, 1, 2))]
    if rng.maybe(0.6):
        group.append(person(given, [proper(rng)]) if rng.maybe(0.5) else person(population.given() + "a", [new]))
    return group


def phone_formats(scene: Scene) -> list[Entity]:
    rng, notations = scene.rng, PHONES[scene.pick("country", "en_US", "en_US", "en_GB", "de_DE")]
    given, surname = scene.population.given(), scene.population.surname()
    if rng.maybe(0.5):
        rival = next((it for it in scene.givens(40) if it[0] == given[0] and it[:3] != given[:3]), given[0] + "orin")
        names, short = [(given, surname), (rival, surname)], rng.one(f"{given[0]}. {surname}", surname)
    else:
        names, short = [(given, surname), (given, proper(rng))], given
    group = []
    for name in names[: rng.one(1, 2, 2, 2)]:
        digits, written = any_phone(rng), [" ".join(name)] * rng.one(1, 2) + [short]
        phones = [written_phone(digits, notation) for notation in rng.sample(notations, len(written))]
        group.append([{"name": it} | scene.headed({"phone": phone}) for it, phone in zip(written, phones, strict=True)])
    return group


def twins(scene: Scene) -> list[Entity]:
    rng, (middle, *givens) = scene.rng, scene.givens(30)
    if rng.maybe(0.4):
        givens = sorted(givens, key=lambda given, letter=givens[0][0]: given[0] != letter)
    surname, home, middle = scene.population.surname(), _home(scene), middle if rng.maybe(0.3) else ""
    shared = scene.headed({"dob": any_date(rng, 1980, 2020)}) | scene.optional(0.2, phone=any_phone(rng))
    group = []
    for given in givens[: rng.one(2, 2, 2, 2, 3)]:
        own = shared | scene.optional(0.15, id=_identifier(scene))
        cases = [str, *(rng.one(str, str, str, str.upper) for _ in range(rng.one(0, 1, 1, 1, 2)))]
        names = [(case(joined(given, middle if rng.maybe(0.6) else "")), case(surname)) for case in cases]
        group.append([_named(scene, *name) | own | _address(scene, home) for name in names])
    return group


def swapped_names(scene: Scene) -> list[Entity]:
    rng, (given, other, third) = scene.rng, scene.givens(3)
    surname, home = rng.one(other, scene.population.surname()), _home(scene)

    def person(names: list[tuple[str, str]], home: Row) -> Entity:
        born = scene.headed({"dob": any_date(rng, 1880, 2005)})
        return [_named(scene, *name) | born | _address(scene, home) for name in names]

    if rng.maybe(0.3):
        return [person([name] * rng.one(1, 1, 2), _home(scene)) for name in ((given, other), (other, given))]
    given = joined(given, third if rng.maybe(0.2) else "")
    swaps = [(surname, given), (surname, given), (f"{surname},", given), (surname.upper(), given.upper())]
    group = [person([(given, surname), *rng.some(swaps, 1, 2)], home)]
    return group + ([person([(third, surname)], home)] if rng.maybe(0.3) else [])
