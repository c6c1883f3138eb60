"""The labelled tables of one pass: parts of the corpora's training rows, and generated ones."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import RECORDS, TEXT, splits
from benchmarks.generators import FAMILIES

LARGEST = 9000
"""Labelled rows. A larger corpus gives a part of about this size, and smaller ones."""
_DRAWS = {"corpus": 6, "family": 14, "case": 12}
_WEIGHTS = {"corpus": 1.0, "family": 0.7, "case": 0.2}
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
    for source, sort in (dict.fromkeys((*TEXT, *RECORDS), "corpus") | sorts).items():
        count = max(round(_DRAWS[sort] * scale), 2)
        for at in range(count):
            whole = sort == "corpus" and at == 0 and scale >= 1
            found.append(Draw(source, 200 * number + at, _WEIGHTS[sort] * (1 + 2 * whole) / (count + 2 * whole), whole))
    return found


def table_of(draw: Draw, corpora: Path) -> tuple[pa.Table, dict[str, Any]]:
    """The rows, and the settings to read them under. Two sources are mostly linked one to one."""
    rng = np.random.default_rng([draw.seed, *draw.source.encode()])
    if draw.source in FAMILIES:
        table = FAMILIES[draw.source](draw.seed)
    else:
        table = _part(pq.read_table(rng.choice(splits(corpora, draw.source)) / "train.parquet"), draw.whole, rng)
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
        kept = kept & labelled if len(rows) > 2 * LARGEST or (not whole and rng.random() < 0.5) else labelled | True
    others = [name for name in table.column_names if name not in _KEPT]
    dropped = [name for name in others if not whole and len(others) > 2 and rng.random() < 0.15]
    return table.drop_columns(dropped).filter(kept)


def _groups(rows: pd.DataFrame) -> np.ndarray:
    """What stays together: a document if it has several mentions, else a surname if there are many, else an entity."""
    if "doc_id" in rows and len(rows) > 3 * rows.doc_id.nunique():
        return pd.factorize(rows.doc_id)[0]
    if "doc_id" in rows and (surnames := rows.name.str.split().str[-1]).nunique() > 5:
        return pd.factorize(surnames)[0]
    return pd.factorize(rows.entity_id)[0]
