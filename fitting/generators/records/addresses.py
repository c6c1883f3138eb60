"""Addresses and phone numbers, as people and firms both have them."""

from fitting.generators import pools
from fitting.generators.chance import Chance, Habits
from fitting.generators.errors import PHRASING, abbreviated, wrong_digit
from fitting.generators.notations import PHONES, written_phone
from fitting.generators.population import Record
from fitting.generators.records.domain import Field
from fitting.generators.rows import Row, joined

PHONE = Field(18, (wrong_digit,), replaced=0.4, junk=("0000000000", "9999999999", "1234567890"))


class Addresses:
    def __init__(self, rng: Chance, locale: str, town_count: int) -> None:
        self.rng, self.locale, self.layout = rng, locale, rng.one("parts", "line", "line", "whole")
        fields = {
            "number": Field(4, (wrong_digit,), missing=0.15, replaced=0.05),
            "street": Field(9, PHRASING, missing=0.4, replaced=0.35),
            "town": Field(0 if town_count == 1 else 3, replaced=0.15),
            "region": Field(0.5, replaced=0.02),
            "postcode": Field(5, (wrong_digit,), replaced=0.2, junk=("00000", "99999")),
        }
        shown = ["number", "street"] if rng.maybe(0.6) else []
        shown += [name for name, share in (("town", 0.7), ("region", 0.35), ("postcode", 0.55)) if rng.maybe(share)]
        self.fields = {name: fields[name] for name in shown}

    def write(self, record: Record, habits: Habits) -> Row:
        cells = {name: record[name] for name in self.fields}
        if "street" not in cells:
            return cells
        if self.rng.maybe(habits.pick("short streets", 0, 0, 0.5, 1)):
            cells["street"] = abbreviated(self.rng, cells["street"])
        if self.layout == "parts":
            return cells
        number, street = cells.pop("number"), cells.pop("street")
        line = street and (joined(number, street) if self.locale in pools.ENGLISH else joined(street, number))
        if self.layout == "line":
            return {"address": line} | cells
        return {"address": joined(line, *cells.values(), by=habits.pick("address separator", ", ", ", ", " "))}

    def phone(self, digits: str, habits: Habits) -> str:
        notations = PHONES.get(self.locale, PHONES["en_US" if self.locale in pools.ENGLISH else "de_DE"])
        return written_phone(digits, habits.pick("phone", *notations))
