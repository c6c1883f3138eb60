"""A run against true entities: its scores, and its worst merges and splits. All ids are held in memory."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.views.report.joins import Sides, describe_join, made_in, whole_entity
from coref_spark.views.report.mentions import ShownMentions
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import Survey
from coref_spark.views.scanning import ordered, rows_at
from coref_spark.workflows.evaluate import Gold

WORST, PIECES = 15, 5


def judge(stored: StoredRun, gold: Gold) -> tuple[dict[str, Any], np.ndarray]:
    """The findings, and the key of a mention from each piece that they list."""
    found = stored.table("assignments").select("mention_id", "entity_id").collect()
    scores = gold.scores(found)
    found = found.append_column("true", gold.of(found["mention_id"]))
    pieces = found.group_by(["entity_id", "true"]).aggregate([("mention_id", "count"), ("mention_id", "min")])
    pieces = pieces.select(["entity_id", "true", "mention_id_count", "mention_id_min"])
    pieces = pieces.rename_columns(["entity_id", "true", "size", "example"])
    labelled = pieces.filter(pieces["true"].is_valid())
    merges, splits = _worst(pieces if gold.labels == "complete" else labelled, "entity_id"), _worst(labelled, "true")
    listed = [piece for error in merges + splits for piece in error["pieces"]]
    keys = hash_strings(pa.array([piece["example"] for piece in listed], TEXT))
    names = rows_at(stored.table("mentions").select("mention_id", "name"), keys)["name"].to_pylist()
    for piece, name in zip(listed, names, strict=True):
        piece |= {"example": clip(name), "true": clip(piece["true"])}
    return {"scores": scores, "merges": merges, "splits": splits}, keys


def add_reasons(findings: dict[str, Any], survey: Survey, mentions: ShownMentions) -> None:
    """Give each error the `join` that was wrongly made or declined, if the survey has its mentions."""
    outline_of = {id_: outline for outline, id_ in enumerate(survey.entity_ids)}
    truth = np.array([mention.true_entity for mention in mentions.rows], object)
    for error in findings["merges"] + findings["splits"]:
        one, other = (outline_of.get(piece["entity_id"]) for piece in error["pieces"][:2])
        if one is None or other is None:
            continue
        if one != other:
            error["join"] = describe_join(survey, mentions, (whole_entity(survey, one), whole_entity(survey, other)))
        elif mixed := _first_mixing(survey, one, *(truth == piece["true"] for piece in error["pieces"][:2])):
            error["join"] = describe_join(survey, mentions, mixed)


def _first_mixing(survey: Survey, outline: int, one: np.ndarray, other: np.ndarray) -> Sides | None:
    """A join in which one set of rows met the other while neither side held both: the purest, and then the largest.

    There is none if constraints made those joins.
    """
    before = offsets(one.astype(np.int64)), offsets(other.astype(np.int64))

    def merit(sides: Sides) -> tuple[float, int]:
        (a, b), (c, d) = ([int(sums[side.first + side.shown] - sums[side.first]) for side in sides] for sums in before)
        pairs = 0 if a * c or b * d else a * d + b * c
        return pairs / (sides[0].shown * sides[1].shown), pairs

    best = max((sides for _, sides in made_in(survey, outline)), key=merit, default=None)
    return best if best and merit(best)[1] else None


def _worst(pieces: pa.Table, whole: str) -> list[dict[str, Any]]:
    """The entities whose division costs the most B³: each mention loses the share that is not in its piece."""
    pieces = ordered(pieces, whole, "-size", "example")
    owners, sizes = values(pc.dictionary_encode(pieces[whole].combine_chunks()).indices), values(pieces["size"])
    totals, counts = np.bincount(owners, sizes), np.bincount(owners)
    losses = totals - np.bincount(owners, sizes**2) / totals
    firsts = np.cumsum(counts) - counts
    return [
        {
            "size": int(totals[owner]),
            "count": int(counts[owner]),
            "pieces": pieces.slice(firsts[owner], min(counts[owner], PIECES)).to_pylist(),
        }
        for owner in np.argsort(-losses, kind="stable")[:WORST]
        if counts[owner] > 1
    ]
