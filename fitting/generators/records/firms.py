"""Lists of firms with their groups and neighbours, and of sites that chains operate."""

from fitting.generators.chance import Chance, Habits, listed
from fitting.generators.errors import PHRASING, abbreviated, typo, wrong_digit
from fitting.generators.notations import IDENTIFIERS, LEGAL_FORMS, ROMAN, any_phone
from fitting.generators.population import TRADES, Record, slug
from fitting.generators.records.addresses import PHONE, Addresses
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.records.institutions import institutions
from fitting.generators.rows import Entity, Row, joined, row_count
from fitting.generators.words import proper

OPTIONAL = {
    "phone": (0.55, PHONE._replace(bits=13)),
    "registration": (0.25, Field(22, (wrong_digit,), replaced=0.02, junk=("000000000",))),
    "website": (0.3, Field(8, (typo,), replaced=0.05)),
    "email": (0.25, Field(8, (typo,), junk=("info@example.com",))),
    "sector": (0.4, Field(2, (), replaced=0.5)),
    "contact": (0.25, Field(10, replaced=0.4)),
    "staff": (0.2, Field(2, (wrong_digit,), replaced=0.5)),
}
SITES = [
    listed(kinds)
    for kinds in (
        "Community Center, Academy, Elementary School, Day Nursery, Child Development Center, Preschool",
        "Grill, Cafe, Restaurant, Kitchen, Bistro, Bar and Grill, Pizzeria, Diner",
        "Clinic, Medical Center, Pharmacy, Health Center, Dental Practice, Hospital",
        "Hotel, Inn, Lodge, Suites, Guest House",
    )
]
DIVISIONS = listed("Holdings, Europe, Canada, Finance, Asia Pacific, UK, Ventures, Leasing, Deutschland, Retail")
ADDRESS = ("number", "street", "town", "region", "postcode")


class Firms(Domain):
    identity = ("firm", "form")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.addresses = Addresses(rng, self.population.locale, self.population.town_count)
        self.fields = {"firm": Field(17, PHRASING, missing=0.02, replaced=0.04), "form": Field(1, (), 0.4, 0)}
        self.fields |= self.addresses.fields
        self.fields |= {name: field for name, (share, field) in OPTIONAL.items() if rng.maybe(share)}
        self.relatives, self.id_pattern = rng.one(0.02, 0.1, 0.25, 0.4), rng.choice(IDENTIFIERS)
        self.forms = rng.some(range(len(LEGAL_FORMS)), 1, 4) + list(range(5))

    def invent(self) -> Record:
        return self._named(self.population.firm())

    def _named(self, name: str) -> Record:
        rng = self.rng
        return self.population.address() | {
            "firm": name,
            "form": str(rng.zipf(self.forms)),
            "phone": any_phone(rng),
            "registration": rng.code(self.id_pattern),
            "website": f"{slug(name)[:18]}.example",
            "email": f"{rng.one('info', 'office', 'sales')}@{slug(name)[:18]}.example",
            "sector": rng.zipf(TRADES[:15]),
            "contact": self.population.full_name(),
            "staff": str(rng.scale(2, 900)),
        }

    def relative(self, record: Record) -> Record:
        rng, name = self.rng, record["firm"]
        if rng.maybe(0.5):
            return self.invent() | {part: record[part] for part in ADDRESS}
        other = self._named(
            rng.one(
                f"{name} {rng.choice(DIVISIONS)}",
                f"{name.split()[0]} {rng.choice(TRADES)}",
                f"{proper(rng)} {name.split(maxsplit=1)[-1]}",
                f"{name} {rng.choice(ROMAN[1:5])}",
            )
        )
        return other | {part: record[part] for part in rng.one((), (), ADDRESS, ("website", "sector"))}

    def replacement(self, record: Record, field: str) -> Record:
        return self.population.address() if field == "street" else super().replacement(record, field)

    def write(self, record: Record, habits: Habits) -> Row:
        row = {"firm": self._name(record, habits)} | self.addresses.write(record, habits)
        row |= {name: record[name] for name in (*OPTIONAL, "operator") if name in record}
        if "phone" in row:
            row["phone"] = self.addresses.phone(row["phone"], habits)
        if row.get("website"):
            row["website"] = habits.pick("scheme", "", "www.", "https://www.", "http://") + row["website"]
        return row

    def _name(self, record: Record, habits: Habits) -> str:
        name = abbreviated(self.rng, record["firm"]) if habits.has("abbreviates", 0.2) else record["firm"]
        form = record["form"] and self.rng.zipf(LEGAL_FORMS[int(record["form"])])
        return name and joined(name, form, by=habits.pick("before form", " ", " ", ", "))


class Sites(Firms):
    """The address tells sites apart. Those of one chain share a website, and some a name or a phone."""

    identity = ("number", "street")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.addresses.fields |= {"number": Field(6, (wrong_digit,), 0.02, 0), "street": Field(9, PHRASING, 0.03, 0)}
        self.fields |= self.addresses.fields | {"firm": Field(9, PHRASING, 0.02, 0.2), "chain": Field(1, (), 0.4, 0)}
        self.fields |= {"operator": Field(1, PHRASING, replaced=0)} if rng.maybe(0.5) else {}
        self.fields |= {
            name: self.fields[name]._replace(bits=2) for name in ("website", "email") if name in self.fields
        }
        self.kinds, self.chained = rng.choice(SITES), rng.one(0.2, 0.5, 0.8)
        self.chains = [self._named(self.population.firm()) for _ in range(rng.scale(3, 50))]

    def invent(self) -> Record:
        rng = self.rng
        name = rng.one(proper(rng), proper(rng), self.population.full_name(), f"Saint {self.population.given()}")
        site = self._named(f"{name} {rng.zipf(self.kinds)}") | {"chain": "", "operator": ""}
        if rng.maybe(self.chained):
            chain = rng.zipf(self.chains)
            shared = ["website", "email", "sector", *rng.one([], [], [], [], ["phone"], ["contact"], ["firm"])]
            site |= {part: chain[part] for part in shared} | {"operator": chain["firm"]}
            site["chain"] = "" if "firm" in shared else chain["firm"]
        return site

    def relative(self, record: Record) -> Record:
        kept = self.rng.one(ADDRESS[1:], ("chain", "operator", "website", "email", "contact"))
        return self.invent() | {part: record[part] for part in kept}

    def _name(self, record: Record, habits: Habits) -> str:
        name = record["firm"]
        if habits.has("bare names", 0.25):
            name = next((name.removesuffix(kind).strip() for kind in self.kinds if name.endswith(kind)), name)
        if habits.has("chain first", 0.5):
            return joined(record["chain"], name, by=habits.pick("after chain", " ", " - ", ": "))
        return super()._name(record | {"firm": name, "form": record["form"] if self.rng.maybe(0.1) else ""}, habits)


def firms(rng: Chance) -> list[Entity]:
    if rng.maybe(0.22):
        return institutions(rng)
    return records(rng.one(Firms, Firms, Sites, Sites, Firms)(rng, row_count(rng)), linkage=0.4)
