"""The labelled tables of one pass: parts of the corpora's training rows, the bundled news, and generated ones."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.corpora import splits
from benchmarks.synthetic import chunks
from coref_spark.columns.sides import SIDES, UNIQUE
from fitting.generators import FAMILIES
from fitting.generators.chance import Chance
from fitting.generators.graphs import GRAPHS
from fitting.generators.records.copying import records
from fitting.generators.records.lists import name_list
from fitting.generators.records.people import People
from fitting.generators.rows import as_table
from fitting.namesakes import among_their_names, conflated, with_other_namesakes
from fitting.variations import (
    a_few_rows,
    as_a_ledger,
    as_strings,
    degraded,
    in_several_languages,
    names_alone,
    recased,
    repeated,
    thinned,
    two_small_tables,
    with_coauthors,
    with_crowds,
    with_documents,
    with_reference_list,
    with_short_list,
    without_duplicates,
)

EXAMPLE = Path(__file__).parents[1] / "examples" / "people.csv"
TEXT = (
    *("john-smith", "arnetminer", "weps", "patentsview", "dblp-han", "wikilinks", "slavic-news", "ecb-plus", "reverb"),
    *("aida", "ncbi-disease", "cweb", "nerel", "somesci"),
)
TABLES = (
    *("historical-50k", "febrl3", "chicago-childcare", "affiliations", "musicbrainz-20k", "partyfacts", "pricerunner"),
    *("abebooks", "dblp-acm", "abt-buy", "amazon-google", "srprs-en-fr", "autofj-a", "ofac-organisations"),
)
LARGEST = 5000
"""Labelled rows. A larger corpus gives a part of about this size, and smaller ones."""
_DRAWS = {
    "corpus": 4,
    "family": 12,
    "case": 36,
    "varied": 3,
    "unique": 8,
    "few": 16,
    "large": 1,
    "graph": 4,
    "list": 12,
    "listed": 8,
    "mixed": 4,
    "hidden": 6,
}
_WEIGHTS = {
    "corpus": 6.5,
    "family": 1.8,
    "case": 8.0,
    "varied": 0.9,
    "unique": 1.0,
    "few": 0.6,
    "large": 1.5,
    "graph": 0.6,
    "list": 5.0,
    "listed": 7.0,
    "mixed": 1.5,
    "hidden": 7.5,
}
_MERGE_BONUSES = (0.0, 0.0, 3.0, 0.0, 1.5)
_UNIQUE = tuple(
    f"unique+{name}" for name in ("people", "firms", "register", "vendors", "citations", "products", "songs")
)
_VARIED = (
    *(f"unique+{name}" for name in ("graph_nodes", "affiliations", "musicbrainz-20k", "dblp-acm", "autofj-a")),
    *(f"reference+{name}" for name in ("reverb", "wikilinks", "slavic-news", "news", "terms")),
    *(f"degraded+{name}" for name in ("people", "firms", "citations", "products", "songs", *TABLES[:5], "dblp-acm")),
    *(f"crowds+{name}" for name in ("people", "firms", "citations", "products")),
    *(f"crowds+{name}" for name in ("historical-50k", "febrl3", "chicago-childcare", "dblp-acm")),
    *(f"languages+{name}" for name in ("news", "aida")),
    *(f"ledger+{name}" for name in ("people", "firms", "tenants", "vendors", "register", "products")),
    *(f"names+{name}" for name in ("aida", "ncbi-disease", "wikilinks", "news", "one_entity", "one-entity")),
    *(f"topics+{name}" for name in ("weps", "arnetminer", "namesakes", "news")),
    *(f"watch+{name}" for name in ("people", "register", "firms", "ofac-organisations")),
)
_HIDDEN = (
    *(f"conflated+{name}" for name in ("aida", "cweb", "wikilinks", "news")),
    *(f"around+{name}" for name in ("weps", "john-smith")),
)
"""Namesakes among names that are mostly one entity's."""
_CROWDS = ("one-name", "one-entity")
_LISTS = ("people", "register", "vendors", "unique+register", "unique+vendors", "long_documents")
"""The commonest inputs of users, and those in which chance agreements do the most harm."""
_FEW = tuple(f"few+{name}" for name in ("people", "firms", "citations", "products", "songs", "news", "graph_nodes"))
_PLAIN = {
    **{f"strings+{name}": (10, 2.5) for name in ("citations", "songs", "products", "dblp-acm")},
    **{f"tried+{name}": (40, 2.5) for name in ("news", "vendors", "graph_nodes", "case:colleagues")},
    **{f"{way}name_list": (60, 8.0) for way in ("", "tried+")},
    **{f"{way}vendors": (8, 6.0) for way in ("unique+", "watch+")},
    "unique+citations": (16, 3.0),
    "register": (16, 12.0),
}
"""More sources for `plain_draws`, each with its number of tables and their weight."""
_WAYS = {
    "unique": without_duplicates,
    "reference": with_reference_list,
    "few": a_few_rows,
    "degraded": degraded,
    "crowds": with_crowds,
    "languages": in_several_languages,
    "ledger": as_a_ledger,
    "names": names_alone,
    "watch": with_short_list,
    "strings": as_strings,
    "tried": two_small_tables,
    "conflated": conflated,
    "around": among_their_names,
}
_KEPT = ("mention_id", "entity_id", "name", "source")


class Draw(NamedTuple):
    source: str
    seed: int
    weight: float
    whole: bool = False
    merge_bonus: float = 0.0
    """Added to the gain of every merge in the search. A model that has only met sound entities takes any large group
    for one, and on new data a first wrong merge then draws in more."""


def draws(number: int, scale: float) -> list[Draw]:
    """Every pass has seeds of its own, all below 10,000."""
    sorts = {name: "case" if name.startswith("case:") else "family" for name in FAMILIES}
    sorts |= dict.fromkeys(_VARIED, "varied") | dict.fromkeys(_UNIQUE, "unique") | dict.fromkeys(_FEW, "few")
    sorts |= dict.fromkeys((*GRAPHS, "coauthors+arnetminer", "coauthors+dblp-han", "coauthors+patentsview"), "graph")
    sorts |= (
        {"briefs": "case"}
        | dict.fromkeys(_CROWDS, "mixed")
        | dict.fromkeys(_HIDDEN, "hidden")
        | dict.fromkeys(_LISTS, "list")
    )
    sorts |= dict.fromkeys(("watch+vendors", "reference+aida", "reference+ncbi-disease"), "listed")
    sorts |= dict.fromkeys(("census", "degraded+census", "crowds+census"), "large")
    found = []
    for source, sort in (dict.fromkeys((*TEXT, *TABLES), "corpus") | {"example": "case"} | sorts).items():
        count = max(round(_DRAWS[sort] * scale), 1)
        for at in range(count):
            whole = sort == "corpus" and at == 0 and scale > 0.6
            weight = _WEIGHTS[sort] * (1 + 2 * whole) / (count + 2 * whole)
            found.append(
                Draw(source, 200 * number + at, weight, whole, _MERGE_BONUSES[(at + number) % len(_MERGE_BONUSES)])
            )
    return found


def plain_draws(number: int) -> list[Draw]:
    """Small tables, and tables with few duplicates or none. A user sees every error in them."""
    more = [
        Draw(name, 200 * number + at, weight / count) for name, (count, weight) in _PLAIN.items() for at in range(count)
    ]
    cases = [draw for draw in draws(number, 0.5) if draw.source.startswith("case:")]
    return [*more, *(draw._replace(weight=draw.weight / 2) for draw in cases)]


def table_of(draw: Draw, corpora: Path) -> tuple[pa.Table, pa.Table | None, dict[str, Any]]:
    """The rows, any edges, and the settings to read them under. Two sources are mostly linked one to one."""
    rng = np.random.default_rng([draw.seed, *draw.source.encode()])
    way, _, source = draw.source.rpartition("+")
    if source in GRAPHS:
        return *GRAPHS[source](draw.seed), {}
    table = _rows(draw._replace(source=source, whole=draw.whole or way in ("coauthors", "around")), corpora, rng)
    if way == "coauthors":
        table = table.filter(table["entity_id"].is_valid()).sort_by("name")
        return *with_coauthors(table.slice(rng.integers(len(table) - 1000), 1000)), {}
    if way == "topics":
        alone = {"evidence": []} if rng.random() < 0.5 else {}
        return table, None, {"features": {"vectors": {"topics": int(rng.choice([8, 32, 64]))}, **alone}}
    table = _WAYS[way](table, rng) if way else table
    table = table if draw.whole else recased(table, rng)
    dates = {"date_order": "dmy"}  # a few rows may not show it
    if "source" not in table.column_names:
        return table, None, {"input": dates}
    distinct = [UNIQUE] if draw.whole or way in ("reference", "watch") or rng.random() < 0.6 else []
    table = table.append_column(UNIQUE, _unique_sides(table, way)).drop_columns("source")
    return table, None, {"input": dates | {"kinds": {UNIQUE: "ignored"}}, "features": {"distinct": distinct}}


def _unique_sides(table: pa.Table, way: str = "") -> pa.Array:
    """Each row's side, as `link` marks it. A table in which more than a tenth of the rows repeat an entity has none."""
    rows = table.select(["source", "entity_id"]).to_pandas()
    repeats = rows.dropna().duplicated().groupby(rows.source).mean().sort_values(kind="stable")
    unique = ["list"] if way == "watch" else repeats.index[repeats <= max(repeats.min(), 0.1)]
    sides = dict(zip(unique, SIDES[::-1], strict=False))
    return pa.array(rows.source.map(sides), pa.string(), from_pandas=True)


def _rows(draw: Draw, corpora: Path, rng: np.random.Generator) -> pa.Table:
    if draw.source in FAMILIES:
        table = FAMILIES[draw.source](draw.seed)
        return repeated(table, rng) if draw.source.startswith("case:") and rng.random() < 0.3 else table
    if draw.source == "census":
        chance = Chance(draw.seed)
        return as_table(chance, records(People(chance, chance.scale(15_000, 40_000)), linkage=0))
    if draw.source == "name_list":
        return as_table(chance := Chance(draw.seed), name_list(chance))
    if draw.source in _CROWDS:
        return pa.concat_tables(chunks(Chance(draw.seed).scale(300, 20_000), draw.source, draw.seed))
    if draw.source == "example":
        return _part(pyarrow.csv.read_csv(EXAMPLE), draw.seed % 2 == 0, rng)
    part = _part(pq.read_table(rng.choice(splits(corpora, draw.source)) / "train.parquet"), draw.whole, rng)
    return part if draw.whole else with_documents(part, rng)


def _part(table: pa.Table, whole: bool, rng: np.random.Generator) -> pa.Table:
    """Fewer rows, and now and then fewer columns, so that no trait of the input identifies the corpus."""
    rows = table.select([name for name in ("entity_id", "name", "doc_id") if name in table.column_names]).to_pandas()
    labelled, groups = rows.entity_id.notna().to_numpy(), _groups(rows)
    share = min(LARGEST / labelled.sum(), 1.0) * (1.0 if whole else rng.uniform(0.2, 0.7))
    kept = rng.permutation(groups.max() + 1)[groups] <= share * groups.max()
    if "doc_id" not in rows and not labelled.all():
        # A sample of the unlabelled records would break up their entities, so there are all of them or none.
        keeps_all = whole or (len(rows) < LARGEST and rng.random() < 0.5)
        kept = np.ones_like(kept) if keeps_all else kept & labelled
    others = [name for name in table.column_names if name not in _KEPT]
    dropped = [name for name in others if not whole and len(others) > 2 and rng.random() < 0.15]
    part = table.drop_columns(dropped).filter(kept)
    part = thinned(part, rng) if not whole and rng.random() < 0.35 else part
    return with_other_namesakes(part, rng) if not whole and _is_of_people(rows) else part


def _is_of_people(rows: pd.DataFrame) -> bool:
    """Whether each row is a document about someone, as with authors."""
    return "doc_id" in rows and len(rows) <= 3 * rows.doc_id.nunique()


def _groups(rows: pd.DataFrame) -> np.ndarray:
    """What stays together: a document if it has several mentions, else a surname if there are many, else an entity."""
    if "doc_id" in rows and len(rows) > 3 * rows.doc_id.nunique():
        return pd.factorize(rows.doc_id)[0]
    if _is_of_people(rows) and (surnames := rows.name.str.split().str[-1]).nunique() > 5:
        return pd.factorize(surnames)[0]
    return pd.factorize(rows.entity_id)[0]
