"""Shops' catalogues: titles that each shop words in its own way, and variants that differ in one detail."""

from fitting.generators import pools
from fitting.generators.chance import Chance, Habits, listed
from fitting.generators.errors import abbreviated, cut_short, typo, wrong_digit
from fitting.generators.notations import written_code
from fitting.generators.population import Record
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.rows import Entity, Row, joined, row_count
from fitting.generators.words import headline, proper, prose, topic

GOODS = listed("""Digital Camera, Wireless Router, Microwave Oven, LCD Television, Laser Printer, Headphones, Dryer,
    Speaker System, Hard Drive, Cordless Drill, Vacuum Cleaner, Toner Cartridge, Wall Mount, Gas Grill, Camcorder,
    Keyboard, Battery Pack, Carrying Case, Blender, Car Stereo, Memory Card, Air Conditioner, Projector, Kettle""")
CODES = listed("??-###, ???-####, ??-??####, ?-###-?, ??###-??, ####-??, ???-?##, ??-##-###?, ######")
VARIANTS = [
    listed(values)
    for values in (
        "Black, White, Silver, Red, Blue, Stainless Steel, Pink",
        "8GB, 16GB, 32GB, 64GB, 128GB, 1TB",
        "19 inch, 24 inch, 32 inch, 40 inch, 46 inch",
        "Standard, Professional, Deluxe, Premium, Home Edition, Upgrade",
        "2005, 2006, 2007, 2008, 2009",
        "2.0, 3.0, 3.5, 4.2, 5.1, 7, 10",
        "1 User, 3 Users, 5 Users, 10 Users, 25 Users",
        "250 ml, 500 ml, 750 ml, 2 Pack, 6 Pack, 12 Pack",
    )
]
ORDERS = [
    order.split()
    for order in listed("""brand code line kind extra variant, brand line variant kind extra code,
    brand line extra kind variant code, line kind variant brand code, brand line kind code variant extra""")
]


class Products(Domain):
    identity = ("brand", "line", "kind", "code", "variant")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.coded, self.relatives = rng.maybe(0.6), rng.one(0.03, 0.1, 0.2, 0.4)
        self.enough_bits = rng.one(9, 12, 18) if self.coded else 14
        self.fields = {
            "brand": Field(4, (typo,), missing=0.05 if self.coded else 0.5, replaced=0),
            "line": Field(4 if self.coded else 13, (abbreviated, typo), 0.5 if self.coded else 0, 0),
            "kind": Field(3, (abbreviated, cut_short), missing=0.4, replaced=0),
            "variant": Field(3, (abbreviated,), missing=0.5 if self.coded else 0.1, replaced=0),
            "features": Field(0, (), missing=0, replaced=0),
        }
        self.fields |= {"code": Field(12, (), missing=0.45, replaced=0)} if self.coded else {}
        self.fields |= {"price": Field(2, (), replaced=0.05)} if rng.maybe(0.8) else {}
        self.fields |= {"barcode": Field(20, (wrong_digit,), replaced=0.02)} if rng.maybe(0.12) else {}
        shares = {"brand": 0.6, "description": 0.7, "kind": 0.25, "code": 0.25 * self.coded}
        self.columns = [column for column, share in shares.items() if rng.maybe(share)]
        self.brands = [(proper(rng), rng.choice(CODES)) for _ in range(rng.scale(8, 250))]
        self.kinds = {kind: topic(rng, 40) for kind in rng.some(GOODS, 4, 24)}
        if not self.coded:
            self.kinds = {headline(rng.choice(pools.english("noun"))): topic(rng, 40) for _ in range(60)}

    def invent(self) -> Record:
        rng = self.rng
        (brand, pattern), kind = rng.zipf(self.brands), rng.zipf(list(self.kinds), 6)
        variants = rng.randrange(3) if self.coded else rng.randrange(3, len(VARIANTS))
        line = rng.one("", proper(rng)) if self.coded else headline(" ".join(topic(rng, rng.randint(2, 3))))
        return {
            "brand": brand,
            "line": line,
            "kind": kind,
            "code": rng.code(pattern),
            "variants": str(variants),
            "variant": rng.choice(VARIANTS[variants]) if rng.maybe(0.7) else "",
            "features": "|".join(rng.sample(self.kinds[kind], 5) + topic(rng, 4)),
            "price": str(rng.scale(8, 2500)),
            "barcode": rng.code("0###########"),
        }

    def relative(self, record: Record) -> Record:
        rng, code = self.rng, record["code"]
        other = record | {"barcode": rng.code(record["barcode"][:8] + "####")}
        other["code"] = rng.one(code[:-1] + rng.code("?"), wrong_digit(rng, code), code[:-3] + rng.code("##?"))
        other["variant"] = rng.choice(VARIANTS[int(record["variants"])])
        if not self.coded and rng.maybe(0.4):
            other["line"] = joined(record["line"].rsplit(maxsplit=1)[0], headline(topic(rng, 1)[0]))
        if rng.maybe(0.7):
            other["price"] = str(int(int(record["price"]) * rng.uniform(0.6, 1.9)) + 1)
            other["features"] = "|".join(rng.sample(record["features"].split("|"), 6) + topic(rng, 3))
        return other

    def write(self, record: Record, habits: Habits) -> Row:
        rng, features = self.rng, record["features"].split("|")
        separator = habits.pick("code separator", "-", "", "", " ", "/") if rng.maybe(0.85) else rng.one("", "-")
        code = written_code(record.get("code", ""), separator)
        if code and habits.has("code suffixes", 0.3) and rng.maybe(0.2):
            code += rng.one("/A", "-US", "B")
        extra = headline(" ".join(rng.some(features, 0, habits.pick("extra words", 0, 2, 3, 5))))
        parts = record | {"code": code, "extra": extra}
        if "brand" in self.columns and habits.has("brand apart", 0.25):
            parts["brand"] = ""
        if rng.maybe(habits.pick("tight units", 0, 0, 0.8)):
            parts["variant"] = parts["variant"].replace(" inch", '"').replace("GB", " GB").replace(" ml", "ml")
        title = joined(*(parts[part] for part in habits.pick("order", *ORDERS)))
        if rng.maybe(habits.pick("sales talk", 0, 0, 0.3)):
            title += rng.one(" (Retail Box)", " - New", " [Import]", f" {rng.code('######')}")
        cells = record | {"code": code, "description": self._description(record, title, habits)}
        if record["brand"] and habits.has("formal brands", 0.25):
            cells["brand"] += rng.one(" Inc.", " Corporation", "")
        row = {"product": title} | {column: cells[column] for column in self.columns}
        row |= {"barcode": record["barcode"]} if "barcode" in record else {}
        return row | ({"price": self._price(record["price"], habits)} if "price" in record else {})

    def _description(self, record: Record, title: str, habits: Habits) -> str:
        length = habits.pick("description", 0, 6, 12, 30, 60)
        if "description" not in self.columns or not length or self.rng.maybe(habits.pick("undescribed", 0, 0.1, 0.4)):
            return ""
        own, usual = record["features"].split("|"), self.kinds.get(record["kind"], [])
        words = prose(self.rng, self.rng.randint(length // 2, length), (usual, 0.3), (own, 0.25))
        return joined(title if habits.has("repeats title", 0.5) else "", " ".join(words), by=" - ")

    def _price(self, price: str, habits: Habits) -> str:
        if not price:
            return ""
        asked = int(int(price) * self.rng.lognormvariate(0, habits.pick("price spread", 0, 0.05, 0.15, 0.3)))
        return habits.pick("price", "{:.2f}", "{:.2f}", "${:,.2f}").format(asked + self.rng.one(0, 0.99, 0.95))


def products(rng: Chance) -> list[Entity]:
    return records(Products(rng, row_count(rng)), linkage=0.5)
