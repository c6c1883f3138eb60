"""Mentions as the page shows them: the name within a stretch of its text, and a few other cells."""

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns import Column
from coref_spark.explaining.finding import having, in_order
from coref_spark.explaining.sample import Sample
from coref_spark.kernels.buffers import whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.pipeline.stored import StoredRun
from coref_spark.reading.cells import trimmed
from coref_spark.report.gold import Gold
from coref_spark.report.page import clip

REACH, SEARCHED, MOST_COLUMNS, LONGEST_ID = 130, 50_000, 10, 1_000
_KINDS = ("entity_type", "doc_id", "text", "list", "category", "number", "date")


@dataclass(frozen=True)
class Mentions:
    """In the order of the sample's rows."""

    columns: list[str | None]
    rows: list[list[Any]]
    """The id, the name, the text (before, at and after the name), the confidence, the `columns`, the true entity."""
    entities: list[str]


def describe_mentions(stored: StoredRun, sample: Sample, gold: Gold | None) -> Mentions:
    table, settings = sample.rows, sample.job.settings.input
    keys = hash_strings(table["mention_id"])
    assigned = in_order(having(stored.table("assignments"), "mention_id", keys).collect(), "mention_id", keys)
    present = [column for column in stored.model.columns if column.name in table.schema.names]

    def cells(column: Column) -> pa.Array:
        return trimmed(whole(table[column.name]), settings)

    others = [column for column in present if column.kind in _KINDS][:MOST_COLUMNS]
    prose = [cells(column) for kind in ("context", "document") for column in present if column.kind == kind]
    texts = pc.utf8_slice_codeunits(pc.coalesce(*prose), 0, SEARCHED) if prose else pa.nulls(len(table))
    truth = gold.of(table["mention_id"]) if gold else pa.nulls(len(table))
    columns = [table["mention_id"], table["name"], texts, assigned["confidence"], truth, *map(cells, others)]
    rows = [
        [clip(id_, LONGEST_ID), clip(name), excerpt(text, name), round(sure, 2), [*map(clip, rest)], clip(true)]
        for id_, name, text, sure, true, *rest in zip(*(column.to_pylist() for column in columns), strict=True)
    ]
    return Mentions([clip(column.name) for column in others], rows, assigned["entity_id"].to_pylist())


def excerpt(text: str | None, name: str | None) -> list[str]:
    """A context is usually cut around its mention, so the occurrence nearest to its middle is taken."""
    text, name = " ".join((text or "").split()), " ".join((name or "").split())[: 2 * REACH]
    starts = _occurrences(text, name) if name else []
    if not starts:
        return [_cut_end(text, 2 * REACH), "", ""]
    start = min(starts, key=lambda at: abs(2 * at + len(name) - len(text)))
    end = start + len(name)
    return [_cut_end(text[:start][::-1], REACH)[::-1], text[start:end], _cut_end(text[end:], REACH)]


def _occurrences(text: str, name: str) -> list[int]:
    """As written if possible, else in any case; as whole words if possible."""
    starts: list[int] = []
    while (at := text.find(name, starts[-1] + len(name) if starts else 0)) >= 0:
        starts.append(at)
    if not starts and name.lower() in text.lower():
        starts = [found.start() for found in re.finditer(re.escape(name), text, re.IGNORECASE)]
    alone = [
        at for at in starts if not (text[at - 1 : at].isalnum() or text[at + len(name) : at + len(name) + 1].isalnum())
    ]
    return alone or starts


def _cut_end(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    space = text.rfind(" ", most - 20, most)
    return text[: space if space > 0 else most] + "…"
