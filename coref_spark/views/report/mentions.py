"""Mentions as the page shows them: the name within a stretch of its text, and a few other cells."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.cells import trimmed
from coref_spark.evidence.columns import Column
from coref_spark.kernels.buffers import whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.finding import having, in_order
from coref_spark.views.explain.sample import Sample
from coref_spark.views.report.gold import Gold
from coref_spark.views.report.page import clip

REACH, SEARCHED = 130, 50_000
"""The characters shown on either side of a name, and those of a text in which it is looked for."""
MOST_COLUMNS, LONGEST_ID = 10, 1_000
_LONGEST_WORD = 20
_KINDS = ("entity_type", "doc_id", "text", "list", "category", "number", "date")


class Mention(NamedTuple):
    """The page gets it as a list, which `mention` in static/elements.js takes apart."""

    mention_id: str | None
    name: str | None
    passage: list[str]
    """The text before, at and after the name."""
    confidence: float
    cells: list[str | None]
    true_entity: str | None


@dataclass(frozen=True)
class Mentions:
    """In the order of the sample's rows."""

    columns: list[str | None]
    """The headers of each mention's `cells`."""
    rows: list[Mention]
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
        Mention(clip(id_, LONGEST_ID), clip(name), excerpt(text, name), round(sure, 2), [*map(clip, rest)], clip(true))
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
    return [at for at in starts if _stands_alone(text, at, at + len(name))] or starts


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


def _cut_end(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    space = text.rfind(" ", most - _LONGEST_WORD, most)
    return text[: space if space > 0 else most] + "…"
