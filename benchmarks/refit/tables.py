"""The labelled tables of one pass: parts of the corpora's training rows, the bundled news, and generated ones."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.corpora import RECORDS, TEXT, splits
from benchmarks.generators import FAMILIES
from benchmarks.generators.chance import Chance
from benchmarks.generators.population import Population
from benchmarks.synthetic import write_mentions

EXAMPLE = Path(__file__).parents[2] / "examples" / "people.csv"
LARGEST = 7000
"""Labelled rows. A larger corpus gives a part of about this size, and smaller ones."""
_DRAWS = {"corpus": 6, "family": 22, "case": 16}
_WEIGHTS = {"corpus": 1.0, "family": 0.9, "case": 0.3}
_KEPT = ("mention_id", "entity_id", "name", "source")


class Draw(NamedTuple):
    source: str
    seed: int
    weight: float
    whole: bool = False


def draws(number: int, scale: float) -> list[Draw]:
    """Every pass has seeds of its own, all below 10,000."""
    sorts = {name: "case" if name.startswith("case:") else "family" for name in FAMILIES}
    found = []
    for source, sort in (
        dict.fromkeys((*TEXT, *RECORDS), "corpus") | {"example": "case", "synthetic": "family"} | sorts
    ).items():
        count = max(round(_DRAWS[sort] * scale), 2)
        for at in range(count):
            whole = sort == "corpus" and at == 0 and scale > 0.6
            found.append(Draw(source, 200 * number + at, _WEIGHTS[sort] * (1 + 2 * whole) / (count + 2 * whole), whole))
    return found


def table_of(draw: Draw, corpora: Path) -> tuple[pa.Table, dict[str, Any]]:
    """The rows, and the settings to read them under. Two sources are mostly linked one to one."""
    rng = np.random.default_rng([draw.seed, *draw.source.encode()])
    if draw.source in FAMILIES:
        table = FAMILIES[draw.source](draw.seed)
        table = _repeated(table, rng) if draw.source.startswith("case:") and rng.random() < 0.3 else table
    elif draw.source == "synthetic":
        with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
            shape = rng.choice(["one-name", "one-name", "one-entity"])
            write_mentions(Path(file.name), int(rng.integers(200, 3000)), str(shape), draw.seed)
            table = pq.read_table(file.name)
    elif draw.source == "example":
        table = _part(pyarrow.csv.read_csv(EXAMPLE), draw.seed % 2 == 0, rng)
    else:
        table = _part(pq.read_table(rng.choice(splits(corpora, draw.source)) / "train.parquet"), draw.whole, rng)
    table = table if draw.whole else _recased(table, rng)
    if "source" not in table.column_names:
        return table, {}
    distinct = ["source"] if draw.whole or rng.random() < 0.6 else []
    return table, {"input": {"kinds": {"source": "ignored"}}, "features": {"distinct": distinct}}


def _part(table: pa.Table, whole: bool, rng: np.random.Generator) -> pa.Table:
    """Fewer rows, and now and then fewer columns, so that no trait of the input identifies the corpus."""
    rows = table.select([name for name in ("entity_id", "name", "doc_id") if name in table.column_names]).to_pandas()
    labelled, groups = rows.entity_id.notna().to_numpy(), _groups(rows)
    share = min(LARGEST / labelled.sum(), 1.0) * (1.0 if whole else rng.uniform(0.15, 0.6))
    kept = rng.permutation(groups.max() + 1)[groups] <= share * groups.max()
    if "doc_id" not in rows and not labelled.all():
        # A sample of the unlabelled records would break up their entities, so there are all of them or none.
        kept = labelled | True if whole or (len(rows) < LARGEST and rng.random() < 0.5) else kept & labelled
    others = [name for name in table.column_names if name not in _KEPT]
    dropped = [name for name in others if not whole and len(others) > 2 and rng.random() < 0.15]
    part = table.drop_columns(dropped).filter(kept)
    return _with_other_namesakes(part, rng) if not whole and _is_of_people(rows) else part


def _is_of_people(rows: pd.DataFrame) -> bool:
    """Whether each row is a document about someone, as with authors."""
    return "doc_id" in rows and len(rows) <= 3 * rows.doc_id.nunique()


def _with_other_namesakes(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Entities take each other's names or get their own, so that only the evidence says how many bear one name."""
    way = rng.choice(["kept", "shared", "own"], p=[0.3, 0.35, 0.35])
    if way == "kept":
        return table
    rows = table.filter(table["entity_id"].is_valid()).to_pandas()
    entities, people = pd.factorize(rows.entity_id)[0], Population(Chance(int(rng.integers(1 << 30))))
    count = max(1, round((entities.max() + 1) / (rng.uniform(3, 25) if way == "shared" else rng.uniform(0.5, 2))))
    names = np.array([people.full_name() for _ in range(count)])[rng.integers(count, size=entities.max() + 1)][entities]
    for column in {"context", "document"} & set(rows):
        texts = zip(rows[column].fillna(""), rows.name, names, strict=True)
        rows[column] = [text.replace(old, new).replace(old.split()[-1], new.split()[-1]) for text, old, new in texts]
    return pa.Table.from_pandas(rows.assign(name=names), preserve_index=False)


def _repeated(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """The rows of each entity that has several, many times over. What keeps two rows apart must keep groups apart."""
    entities = pd.factorize(table["entity_id"].to_pandas())[0]
    is_few = np.bincount(entities)[entities] > 1 if len(table) > 50 else True
    rows = np.repeat(np.arange(len(table)), np.where(is_few, rng.integers(1, rng.choice([4, 10, 25]), len(table)), 1))
    ids = pa.array([f"m{number}" for number in rng.permutation(len(rows))])
    return table.take(rows).drop_columns("mention_id").append_column("mention_id", ids)


def _recased(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Some sources write every name in one case."""
    if "name" not in table.column_names or rng.random() > 0.15:
        return table
    recase = pc.utf8_lower if rng.random() < 0.7 else pc.utf8_upper
    return table.set_column(table.column_names.index("name"), "name", recase(table["name"]))


def _groups(rows: pd.DataFrame) -> np.ndarray:
    """What stays together: a document if it has several mentions, else a surname if there are many, else an entity."""
    if "doc_id" in rows and len(rows) > 3 * rows.doc_id.nunique():
        return pd.factorize(rows.doc_id)[0]
    if _is_of_people(rows) and (surnames := rows.name.str.split().str[-1]).nunique() > 5:
        return pd.factorize(surnames)[0]
    return pd.factorize(rows.entity_id)[0]
