"""How well predicted entities agree with true ones."""

from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.metrics.measures import b_cubed, ceaf_entities, ceaf_mentions, count_overlaps, muc, pairwise

Labelling = Literal["partial", "complete"]


def labelling(labels: Labelling) -> Labelling:
    if labels not in get_args(Labelling):
        raise InputError(f'labels is {labels!r}. Give "partial" or "complete".')
    return labels


def evaluate_labels(
    predicted: pa.Table, gold: pa.Table, labels: Labelling = "partial", gold_name: str = "the gold table"
) -> dict[str, float]:
    """Precision, recall and F1 of every measure, `conll_f1`, and counts, from tables of `mention_id` and `entity_id`.

    A mention is unlabelled if `gold` lacks it or leaves its `entity_id` empty. With "partial" labels it is left out.
    With "complete" ones it is an error in any labelled entity, and B³ is averaged by entity, because such entities are
    usually found by sampling mentions, which has already favoured the large ones.
    """
    ids, found = _columns(predicted, "the predictions")
    if found.null_count or ids.null_count or len(pc.unique(ids)) < len(ids):
        raise InputError("the predictions: a mention has no id, no entity_id or several rows. Give each one full row.")
    entities, true = _numbered(found), _true_entities(ids, gold, gold_name)
    if labelling(labels) == "partial":
        entities, true = entities[true >= 0], true[true >= 0]
    table = count_overlaps(entities, true)
    scores = {
        "b3": b_cubed(table, by_entity=bool((true < 0).any())),
        "pairwise": pairwise(table),
        "muc": muc(table),
        "ceaf_m": ceaf_mentions(table),
        "ceaf_e": ceaf_entities(table),
    }
    parts = ("precision", "recall", "f1")
    return {
        **{f"{name}_{part}": getattr(score, part) for name, score in scores.items() for part in parts},
        "conll_f1": (scores["muc"].f1 + scores["b3"].f1 + scores["ceaf_e"].f1) / 3,
        "mentions": len(ids),
        "labelled_mentions": int(table.shared.sum()),
        "true_entities": len(table.true_sizes),
        "predicted_entities": len(table.predicted_sizes),
    }


def _columns(table: pa.Table, name: str) -> tuple[pa.Array, pa.Array]:
    """The mention ids and the entity ids, as text; a blank entity id is null."""
    for column in ("mention_id", "entity_id"):
        if column not in table.column_names:
            raise InputError(f"{name} has no {column} column, only {', '.join(table.column_names)}. Add or rename one.")
    entities = table["entity_id"]
    try:
        if pa.types.is_floating(entities.type):
            entities = pc.if_else(pc.is_nan(entities), None, entities)
        ids, entities = (whole(column.cast(pa.large_string())) for column in (table["mention_id"], entities))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"{name}: mention_id and entity_id must hold text or numbers ({error}).") from None
    return ids, pc.if_else(pc.equal(pc.utf8_trim_whitespace(entities), ""), None, entities)


def _numbered(entities: pa.Array) -> np.ndarray:
    return values(pc.dictionary_encode(entities).indices.fill_null(-1))


def _true_entities(ids: pa.Array, gold: pa.Table, name: str) -> np.ndarray:
    """The number of the true entity of each of `ids`, or -1."""
    gold_ids, entities = _columns(gold, name)
    gold_ids, entities = gold_ids.filter(entities.is_valid()), entities.drop_null()
    if not len(entities):
        raise InputError(f"{name}: no row has an entity_id, so there is nothing to score against. Label some rows.")
    positions = pc.index_in(gold_ids, value_set=ids)
    if positions.null_count:
        example = gold_ids.filter(positions.is_null())[0].as_py()
        raise InputError(
            f"{name}: {positions.null_count:,} of the {len(positions):,} labelled mentions are not in the run, such as "
            f'mention_id "{example}". Give the labels of the input that was resolved, with the same ids.'
        )
    rows, numbers = values(positions), _numbered(entities)
    true = np.full(len(ids), -1)
    true[rows] = numbers
    if len(clashes := np.flatnonzero(true[rows] != numbers)):
        raise InputError(f'{name}: mention_id "{gold_ids[clashes[0]]}" has two different entity ids. Keep one.')
    return true
