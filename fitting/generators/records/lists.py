"""Long lists with few columns, in which chance agreements outnumber the duplicates: of people, firms and places."""

from fitting.generators.chance import Chance, Habits, listed
from fitting.generators.errors import PHRASING, SPELLING, misheard, nickname, typo, wrong_date
from fitting.generators.notations import LEGAL_FORMS
from fitting.generators.population import QUALIFIERS, TRADES, Population, Record
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.records.firms import Firms
from fitting.generators.records.people import OPTIONAL, People
from fitting.generators.rows import Entity, Row, joined
from fitting.generators.words import proper, vocabulary

GENERIC = listed("Technology, Systems, Electronics, Group, Industries, Solutions, Networks, Holdings, Communications")


class Register(People):
    """People with common names, and a birth date or little else to tell them apart."""

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.population.flatness, self.population.rare_surnames = rng.one(2, 5, 15), rng.one(0, 0, 0.2)
        self.population.foreigners, self.relatives = 0, rng.one(0, 0, 0.03, 0.2)
        self.fields |= {"dob": OPTIONAL["dob"][1]._replace(errors=(wrong_date,), missing=0.1, replaced=0.03)}
        others = [name for name in self.fields if name not in ("given", "surname", "dob", "number", "street")]
        kept = ["given", "surname", "dob", *rng.some(others, 0, rng.one(0, 2, 3))]
        self.fields = {name: self.fields[name] for name in kept}
        self.addresses.fields = {name: field for name, field in self.addresses.fields.items() if name in kept}


class Vendors(Domain):
    """Names alone. Most of their words are generic, and one says which firm it is."""

    identity = ("firm",)

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.fields = {"firm": Field(17, PHRASING, missing=0, replaced=0), "form": Field(1, (), 0.4, 0.02)}
        self.relatives, self.towns = rng.one(0, 0.03, 0.1), [proper(rng) for _ in range(8)]
        self.prefixes = [word[:7].title() for word in rng.sample(vocabulary(), 40)]

    def invent(self) -> Record:
        rng = self.rng
        word, coinage = (
            rng.choice(vocabulary()).title(),
            rng.zipf(self.prefixes) + proper(rng)[: rng.one(0, 2, 3, 5, 5)].lower(),
        )
        own = rng.one(proper(rng), coinage, rng.code("???"), self.population.surname(), word)
        before = rng.one("", "", "", "", rng.zipf(self.towns), rng.zipf(QUALIFIERS))
        after = [rng.zipf(TRADES) if rng.maybe(0.5) else "", rng.zipf(GENERIC) if rng.maybe(0.5) else ""]
        return {"firm": joined(before, own, *after), "form": str(rng.zipf(range(len(LEGAL_FORMS))))}

    def relative(self, record: Record) -> Record:
        return self.invent() | {"firm": f"{record['firm'].split()[0]} {self.rng.choice(TRADES)}"}

    def write(self, record: Record, habits: Habits) -> Row:
        form = record["form"] and self.rng.zipf(LEGAL_FORMS[int(record["form"])])
        words = record["firm"].split()
        if habits.has("brands", 0.3) and words[1:] and words[-1] in (*GENERIC, *TRADES) and self.rng.maybe(0.5):
            words.pop()
        return {"firm": joined(" ".join(words), form, by=habits.pick("before form", " ", " ", ", "))}


class Places(Domain):
    """Towns of one name lie far apart, and each source rounds and shifts a town's position."""

    identity = ("latitude",)

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.fields = {"place": Field(12, (*SPELLING, typo), 0, 0.05), "latitude": Field(12, (), 0.3, 0)}
        self.fields |= {"longitude": Field(0, (), 0, 0)}
        self.relatives, self.span = rng.one(0.03, 0.1, 0.3, 0.6), rng.one(2, 10, 60)
        self.gap = rng.one(0.01, 0.03, 0.08)
        """Degrees between neighbours, as between districts or between villages."""

    def invent(self) -> Record:
        rng = self.rng
        name = joined(rng.one("", "", "", "", "New", "Port", "San"), rng.one(proper(rng), self.population.surname()))
        return {"place": name} | {axis: str(rng.uniform(-1, 1) * self.span) for axis in ("latitude", "longitude")}

    def relative(self, record: Record) -> Record:
        nearby = {axis: str(float(record[axis]) + self.rng.gauss(0, self.gap)) for axis in ("latitude", "longitude")}
        return self.invent() | self.rng.one({"place": record["place"]}, nearby, nearby)

    def write(self, record: Record, habits: Habits) -> Row:
        shift, digits = habits.pick("shift", 0, 0.002, 0.02), habits.pick("digits", 2, 4, 6)
        region = habits.pick("region", "", "", ", {}", " ({})").format(self.population.address()["region"])
        return {"place": record["place"] + region} | {
            axis: record["latitude"] and f"{float(record[axis]) + self.rng.gauss(0, shift):.{digits}f}"
            for axis in ("latitude", "longitude")
        }


class Tenants(Firms):
    """Firms that share office buildings."""

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.addresses.fields |= {"number": Field(1, (), 0.02, 0), "street": Field(2, PHRASING, 0.05, 0.3)}
        self.fields = {name: self.fields[name] for name in ("firm", "form")} | self.addresses.fields
        self.buildings = [self.population.address() for _ in range(rng.scale(5, 100))]

    def invent(self) -> Record:
        return super().invent() | (self.rng.zipf(self.buildings) if self.rng.maybe(0.5) else {})


def tenants(rng: Chance) -> list[Entity]:
    return records(Tenants(rng, rng.scale(200, 2500)), linkage=0.1)


def register(rng: Chance) -> list[Entity]:
    return records(Register(rng, rng.scale(1000, 12_000)), linkage=0.2)


def vendors(rng: Chance) -> list[Entity]:
    return records(Vendors(rng, rng.scale(300, 8000)))


def places(rng: Chance) -> list[Entity]:
    return records(Places(rng, rng.scale(100, 1500)))


def name_list(rng: Chance) -> list[Entity]:
    """A short list of names alone, of people or firms. It is too short for two to be a slip apart by chance."""
    population, of_people, repeated = Population(rng), rng.maybe(0.7), rng.one(0.05, 0.2, 0.5, 0.9)
    population.rare_surnames, population.flatness = rng.uniform(0.3, 0.8), 60
    found: dict[str, list[str]] = {}
    for _ in range(rng.scale(4, 200)):
        first, last = population.given(), population.surname()
        name = f"{first} {last}" if of_people else population.firm()
        forms = [name, name.upper(), typo(rng, name), misheard(rng, name), misheard(rng, name)]
        forms += [f"{nickname(rng, first)} {last}", f"{last}, {first}"] * of_people
        found[name] = [name, *rng.choices(forms, k=rng.one(1, 1, 1, 2, 3) * rng.maybe(repeated))]
        if of_people and rng.maybe(0.15):
            other = rng.one(f"{population.given()} {last}", f"{first} {population.surname()}")
            found.setdefault(other, [other])
    return [[{"name": name} for name in names] for names in found.values()]
