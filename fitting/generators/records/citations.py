"""Bibliographies: groups that write on one subject, papers that appear twice, and titles that recur."""

from fitting.generators.chance import Chance, Habits, listed
from fitting.generators.errors import PHRASING, abbreviated, typo, wrong_digit
from fitting.generators.population import Record
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.rows import Entity, Row, joined, row_count
from fitting.generators.words import acronym, capitalised, headline, topic

TITLES = listed(
    """{} {} for {} {}|A {} {} of {} {} {}|On the {} of {} {}|{} {} {} in {} {}|Towards {} {} {}|{}: a {} {} for {} {}|
    {} and {} in {} {} {}|{} {} {}|{} {} with {} {} and {} {}|The {} {} {}""",
    "|",
)
RECURRING = listed("Editorial, Book Reviews, Letter from the Editor, Preface, Keynote Address, Introduction, Errata")
VENUES = listed("""Journal of {} {}, International Conference on {} {}, Transactions on {} and {}, Symposium on {} {},
    {} {} Letters, Proceedings of the Workshop on {} {}""")


def paper_title(rng: Chance, field: list[str], own: list[str]) -> str:
    words = [rng.zipf(own) if rng.maybe(0.3) else rng.zipf(field, 6) for _ in range(7)]
    return capitalised(rng.choice(TITLES).format(*words))


def venue_name(rng: Chance) -> str:
    return headline(rng.choice(VENUES).format(*topic(rng, 2)))


def _neighbouring_year(rng: Chance, year: str) -> str:
    return str(int(year) + rng.one(-1, 1)) if rng.maybe(0.3) else year


class Citations(Domain):
    identity = ("title", "year")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.fields = {"title": Field(22, PHRASING, 0.01, 0), "authors": Field(10, (typo,), 0.2, 0)}
        optional = {
            "venue": (0.85, Field(2, (), replaced=0.03)),
            "year": (0.85, Field(3, (_neighbouring_year,), missing=0.5, replaced=0)),
            "pages": (0.3, Field(8, (wrong_digit,), replaced=0)),
            "doi": (0.12, Field(22, (), replaced=0)),
        }
        self.fields |= {name: field for name, (share, field) in optional.items() if rng.maybe(share)}
        self.relatives, self.recurring, self.one_string = rng.one(0.02, 0.08, 0.2), rng.rate(0.08), rng.maybe(0.18)
        self.words, self.venues = topic(rng, rng.one(600, 2000)), [venue_name(rng) for _ in range(rng.scale(4, 80))]
        self.groups = [
            ([self.population.full_name() for _ in range(rng.randint(2, 8))], topic(rng, 10))
            for _ in range(2 + rows // rng.one(4, 8, 20))
        ]

    def invent(self) -> Record:
        rng = self.rng
        members, words = rng.zipf(self.groups, 20)
        page, recurring = rng.randint(1, 900), rng.maybe(self.recurring)
        return {
            "title": rng.zipf(RECURRING) if recurring else paper_title(rng, self.words, words),
            "authors": "|".join(rng.choice(self.groups[:3])[0][:1] if recurring else rng.some(members, 1, 5)),
            "venue": rng.zipf(self.venues),
            "year": str(rng.randint(1994, 2012)),
            "pages": f"{page}-{page + rng.randint(1, 25)}",
            "doi": rng.code("10.####/######.######"),
        }

    def relative(self, record: Record) -> Record:
        rng, title = self.rng, record["title"]
        reworded = " ".join(rng.choice(self.words) if rng.maybe(0.4) else word for word in title.split())
        title = rng.one(title, f"{title}, part II", f"{title} revisited", reworded, reworded, reworded)
        year = str(int(record["year"]) + rng.randint(1, 3))
        return self.invent() | {"title": title, "authors": record["authors"], "year": year}

    def write(self, record: Record, habits: Habits) -> Row:
        rng, title, venue = self.rng, record["title"], record.get("venue")
        if title and rng.maybe(habits.pick("notes", 0, 0, 0.1)):
            title += rng.one(" (extended abstract)", " (panel)", ".", " [poster]")
        row = record | {"title": headline(title) if habits.has("capitals", 0.5) else title}
        row["authors"] = self._authors(record["authors"], habits)
        if venue:
            row["venue"] = habits.pick("venue", str, str, acronym, lambda name: abbreviated(rng, name))(venue)
        if self.one_string:
            order = habits.pick("order", ("authors", "title", "venue", "year"), ("authors", "year", "title", "venue"))
            return {"citation": joined(*map(row.get, (*order, "pages", "doi")), by=habits.pick("stop", ". ", ", "))}
        return row

    def _authors(self, authors: str, habits: Habits) -> str:
        names = [name.partition(" ")[::2] for name in authors.split("|") if name]
        names = self.rng.shuffled(names) if habits.has("any order", 0.25) else names
        form = habits.pick("author", "{0} {1}", "{0} {1}", "{0:.1}. {1}", "{0:.1} {1}", "{1}, {0:.1}.", "{1} {0:.1}")
        most = habits.pick("most authors", 9, 9, 9, 3, 1)
        text = habits.pick("between authors", ", ", ", ", "; ", " and ").join(form.format(*it) for it in names[:most])
        return text + (" et al." if len(names) > most else "")


def citations(rng: Chance) -> list[Entity]:
    return records(Citations(rng, row_count(rng)), linkage=0.4)
