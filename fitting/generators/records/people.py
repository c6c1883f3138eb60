"""Registers of people, with households, twins, fathers and sons, and namesakes."""

from fitting.generators import pools
from fitting.generators.chance import Chance, Habits
from fitting.generators.errors import PHRASING, SPELLING, initial, nickname, typo, wrong_date, wrong_digit
from fitting.generators.notations import IDENTIFIERS, PLAIN_DATES, any_date, any_phone, written_date
from fitting.generators.population import Record
from fitting.generators.records.addresses import PHONE, Addresses
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.rows import Entity, Row, joined, row_count

NAME = {
    "given": Field(7, (*SPELLING, nickname, nickname, nickname, initial), missing=0.1, replaced=0.08),
    "surname": Field(9, missing=0.15, replaced=0.12),
}
OPTIONAL = {
    "middle": (0.35, Field(2, (initial, initial, typo), replaced=0)),
    "suffix": (0.2, Field(0, (), missing=0.1, replaced=0)),
    "dob": (0.7, Field(13, (wrong_date,), missing=0.5, junk=("1900-01-01", "1970-01-01"))),
    "gender": (0.35, Field(1, (), replaced=0.03)),
    "id": (0.35, Field(22, (wrong_digit,), replaced=0.06, junk=("000000000", "999-99-9999"))),
    "email": (0.4, Field(20, (typo,), replaced=0.4, junk=("info@example.com", "none@none.example", "a@a.example"))),
    "phone": (0.4, PHONE),
    "job": (0.25, Field(4, replaced=0.3)),
    "employer": (0.15, Field(5, PHRASING, replaced=0.3)),
    "birthplace": (0.15, Field(5, replaced=0.25)),
}
HOME = ("surname", "number", "street", "town", "region", "postcode")


class People(Domain):
    identity = ("given", "surname", "suffix", "dob", "id", "street")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.addresses = Addresses(rng, self.population.locale, self.population.town_count)
        optional = {name: field for name, (share, field) in OPTIONAL.items() if rng.maybe(share)}
        self.fields = NAME | (optional or {"dob": OPTIONAL["dob"][1]}) | self.addresses.fields
        self.relatives, self.swapped = rng.one(0, 0.03, 0.1, 0.3, 0.5), rng.rate(0.12)
        self.name_layout = rng.one("whole", "whole", "parts", "parts", "parts", "both")
        slashed = [rng.one("{d}/{m}/{y}", "{m}/{d}/{y}")] * 3 if rows > 40 else []
        self.dates = rng.some([*PLAIN_DATES, *slashed], 1, 1 if rng.maybe(0.7) else 3)
        self.split_dates, self.id_pattern = rng.maybe(0.1), rng.choice(IDENTIFIERS)
        self.employers = [self.population.firm() for _ in range(rng.scale(5, 200))]
        first_year = rng.one(1780, 1920, 1940, 1975)
        self.years = first_year, min(2015, first_year + rng.one(10, 60, 120))

    def invent(self) -> Record:
        rng, population = self.rng, self.population
        person = population.person() | population.address()
        return person | {
            "middle": population.given(person["gender"]) if rng.maybe(0.7) else "",
            "suffix": "",
            "dob": any_date(rng, *self.years),
            "id": rng.code(self.id_pattern) if "id" in self.fields else "",
            "email": population.email(person["given"], person["surname"]) if "email" in self.fields else "",
            "phone": any_phone(rng) if "phone" in self.fields else "",
            "job": rng.zipf(pools.jobs(), 1),
            "employer": rng.zipf(self.employers),
            "birthplace": person["town"] if rng.maybe(0.5) else rng.zipf(pools.places(population.locale).towns).name,
        }

    def relative(self, record: Record) -> Record:
        rng, kept = self.rng, [*HOME, *(["phone"] if self.rng.maybe(0.5) else [])]
        other = self.invent()
        match rng.one(*["household"] * 5, "lodger", "twin", "son", "namesake"):
            case "lodger":
                kept.remove("surname")
            case "twin":
                kept += ["dob", "birthplace"]
            case "son" if self.fields.keys() & {"dob", "suffix"} and not record["suffix"]:
                kept += ["given", "gender", "middle"]
                record["suffix"], other["suffix"] = rng.one(("Sr.", "Jr."), ("Sr", "Jr"), ("II", "III"))
                other["dob"] = f"{int(record['dob'][:4]) + rng.randint(20, 38)}{other['dob'][4:]}"
            case "namesake" if self.fields.keys() & {"dob", "id"}:
                kept = ["given", "surname", "gender"]
        other |= {name: record[name] for name in kept}
        shares_mailbox = "phone" in kept and "given" not in kept and rng.maybe(0.3)
        return other | ({"email": record["email"]} if shares_mailbox else self.replacement(other, "email"))

    def replacement(self, record: Record, field: str) -> Record:
        match field:
            case "street":
                return self.population.address()
            case "email":
                return {"email": self.population.email(record["given"], record["surname"])}
            case "surname":
                return {"surname": self.rng.one("", "", f"{record['surname']}-") + self.population.surname()}
            case "given":
                return {"given": record["middle"] or self.population.given(record["gender"])}
        return super().replacement(record, field)

    def write(self, record: Record, habits: Habits) -> Row:
        row = self._name(record, habits)
        if "dob" in record and self.split_dates:
            year, month, day = (record["dob"] or "--").split("-")
            row |= {"birth_year": year, "birth_month": month.lstrip("0"), "birth_day": day.lstrip("0")}
        elif "dob" in record:
            row["dob"] = written_date(record["dob"], habits.pick("date", *self.dates))
        if "gender" in record:
            row["gender"] = habits.pick("gender", {"m": "M", "f": "F"}, {"m": "male", "f": "female"}).get(
                record["gender"], ""
            )
        if "phone" in record:
            row["phone"] = self.addresses.phone(record["phone"], habits)
        if "id" in record:
            row["id"] = record["id"].replace("-", habits.pick("id separator", "-", "-", "-", "", " "))
        row |= {name: record[name] for name in ("email", "job", "employer", "birthplace") if name in record}
        return row | self.addresses.write(record, habits)

    def _name(self, record: Record, habits: Habits) -> Row:
        given, middle, surname = record["given"], record.get("middle"), record["surname"]
        if self.rng.maybe(self.swapped):
            given, surname = surname, given
        family = joined(surname, record.get("suffix"))
        parts = {"given": given, "surname": family}
        if self.name_layout == "parts":
            return parts | ({} if middle is None else {"middle": middle})
        whole = joined(given, middle, family)
        if self.name_layout == "both":
            return {"name": whole} | ({} if middle is None else {"short_name": joined(given, surname)}) | parts
        if habits.has("surname first", 0.2):
            return {"name": joined(family, joined(given, middle), by=habits.pick("comma", ", ", ", ", " "))}
        title = {"m": "Mr", "f": "Ms"}.get(record.get("gender", ""), "Dr")
        return {"name": joined(title, whole) if whole and habits.has("titles", 0.1) and self.rng.maybe(0.4) else whole}


def people(rng: Chance) -> list[Entity]:
    return records(People(rng, row_count(rng)))
