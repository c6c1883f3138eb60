"""Tracks from several catalogues, which put values in each other's columns. An album's tracks share most cells."""

from fitting.generators.chance import Chance, Habits, listed
from fitting.generators.errors import PHRASING, wrong_digit
from fitting.generators.population import Record
from fitting.generators.records.copying import records
from fitting.generators.records.domain import Domain, Field
from fitting.generators.rows import Entity, Row, joined, row_count
from fitting.generators.words import headline, proper, prose, topic

LANGUAGES = listed("English, German, French, Spanish, Japanese, Italian, Finnish, Portuguese")
STOCK_TITLES = listed("Intro, Untitled, Outro, Interlude, Home, Allegro, Overture")
VERSIONS = listed("live, acoustic, radio edit, instrumental, demo, part 2, reprise")


class Songs(Domain):
    identity = ("title", "artist")

    def __init__(self, rng: Chance, rows: int) -> None:
        super().__init__(rng, rows)
        self.fields = {"title": Field(15, PHRASING, 0.04, 0), "artist": Field(8, PHRASING, 0.3, 0)}
        optional = {
            "album": Field(8, PHRASING, missing=0.3, replaced=0.04),
            "track": Field(3, (wrong_digit,), missing=0.2),
            "length": Field(5, (wrong_digit,), replaced=0.03),
            "year": Field(3, (wrong_digit,)),
            "language": Field(1, replaced=0),
        }
        self.fields |= {name: field for name, field in optional.items() if rng.maybe(0.8)}
        self.relatives, self.misplacing = rng.one(0.05, 0.2, 0.5, 0.8), rng.one(0, 0.5, 0.9)
        self.artists = [
            rng.one(self.population.full_name(), proper(rng), f"The {self._phrase(1)}s", self._phrase(2))
            for _ in range(rows // rng.one(1, 2, 6) + 2)
        ]

    def _phrase(self, longest: int) -> str:
        length = self.rng.randint(1, longest)
        return headline(" ".join([*(prose(self.rng, length - 1) if length > 1 else []), *topic(self.rng, 1)]))

    def invent(self) -> Record:
        rng = self.rng
        return {
            "title": rng.zipf(STOCK_TITLES) if rng.maybe(0.02) else self._phrase(5),
            "artist": rng.zipf(self.artists, 40),
            "album": rng.one("Greatest Hits", "Live") if rng.maybe(0.03) else self._phrase(4),
            "track": str(rng.scale(1, 22)),
            "length": str(int(rng.lognormvariate(5.4, 0.35))),
            "year": str(2015 - rng.scale(1, 50)),
            "language": rng.zipf(LANGUAGES, 0.3),
        }

    def relative(self, record: Record) -> Record:
        rng, other = self.rng, self.invent()
        if rng.maybe(0.05):
            return other | {"title": record["title"]}
        if rng.maybe(0.06):
            other["title"] = f"{record['title']} ({rng.choice(VERSIONS)})"
        return other | {name: record[name] for name in ("artist", "album", "year", "language")}

    def write(self, record: Record, habits: Habits) -> Row:
        row = dict(record)
        if row.get("length"):
            seconds = int(row["length"]) + self.rng.one(0, 0, 0, 1)
            notation = habits.pick("length", "{0}", "{0}000", "{1:02}:{2:02}", "{1}m {2}sec", "{3:.1f}")
            row["length"] = notation.format(seconds, *divmod(seconds, 60), seconds / 60)
        if row.get("year"):
            row["year"] = habits.pick("year", "{0}", "{0}", "{0}", "{1}", "'{1}").format(row["year"], row["year"][2:])
        if row.get("track"):
            row["track"] = row["track"].zfill(habits.pick("track digits", 1, 1, 2, 3))
        if row.get("language"):
            row["language"] = row["language"][: habits.pick("language letters", 20, 20, 3, 2)]
        if habits.has("misplaces", self.misplacing) and self.rng.maybe(0.9):
            moves = [("artist", "title"), ("album", "title"), ("track", "title"), ("year", "album")]
            moved, host = habits.pick("move", *(move for move in moves if row.keys() >= set(move)))
            notation = habits.pick("joint", "{0} - {1}", "{1} - {0}", "{1} ({0})", "{0}-{1}")
            both = row[moved] and row[host]
            row[host] = notation.format(row[moved], row[host]) if both else joined(row[moved], row[host])
            row[moved] = row[moved] if habits.has("keeps moved", 0.3) else ""
        return row


def songs(rng: Chance) -> list[Entity]:
    return records(Songs(rng, row_count(rng)), linkage=0.1)
