"""Which entities and mentions the page shows: all of a small run, and of a large one those most worth a look."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDES
from coref_spark.engines.dataset import Dataset, where, with_columns
from coref_spark.kernels.buffers import places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.logistic import expit
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.branches import cores
from coref_spark.rounds.selection import SELECTING
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.trees import Trees
from coref_spark.views.scanning import first, first_of_each, fold, having, positions

MOST_MENTIONS, PER_ENTITY = 20_000, 24
LARGEST, DOUBTFUL, RANDOM = 100, 600, 600
"""The lengths of three lists of entities, which are interleaved so that each gets its share of the room."""
SIBLINGS = 4
BRANCH = np.dtype([("shown", "i8"), ("size", "i8"), ("score", "f8"), ("core", "i8")])
"""A node of an outline: the mentions shown under it, all that it stands for, its score, and its core among `keys`."""
_ENTITIES = pa.schema(
    [
        ("least", pa.int64()),  # its least key
        ("size", pa.int64()),
        ("super", pa.int64()),
        ("doubt", pa.float64()),  # about how many of its mentions hang on a close decision
        ("wanted", pa.float64()),  # the best priority of the keys that it holds
    ]
)


class Outline(NamedTuple):
    """An entity's tree, pruned to the mentions shown. Its `nodes` and the `keys` of its leaves are in preorder."""

    keys: np.ndarray
    nodes: np.ndarray


def keys_of_entities(stored: StoredRun, ids: list[str]) -> np.ndarray:
    """The key of one mention of each entity."""
    rows = having(stored.table("assignments"), hash_strings(pa.array(ids, TEXT)), "entity_id")
    return hash_strings(fold(rows, lambda table: first_of_each(table, 1, "entity_id", "mention_id"))["mention_id"])


def choose(stored: StoredRun, wanted: np.ndarray, listed: np.ndarray) -> list[Outline]:
    """Outline the entities to show, the most important first.

    Those that hold a `wanted` key lead. Then come those of the `listed` keys, the largest, the most doubtful and some
    at random, each with a few from its super-entity; then more at random, as long as there is room.
    """
    priorities = np.append(np.zeros(len(wanted)), np.linspace(0, 1, len(listed), endpoint=False))
    wanted = np.append(wanted, listed)
    forest, cut = stored.table("forest").select(*SELECTING), stored.run.manifest["cut"]
    entities = forest.map(partial(_entities, cut, wanted, priorities), _ENTITIES)
    chosen = _with_siblings(entities, fold(entities, lambda table: table.filter(np.isfinite(_priorities(table)))))
    most = PER_ENTITY if stored.run.manifest["counts"]["mentions"] > MOST_MENTIONS else MOST_MENTIONS
    leasts = values(chosen["least"])[np.cumsum(values(chosen["size"]).clip(max=most)) <= MOST_MENTIONS]
    if most == PER_ENTITY and (linkage := Linkage.of(stored.run.manifest)):
        # A sample of an entity shows what its left rows are linked to.
        links = having(with_full_ids(stored.table("links"), linkage), leasts, "left_id")
        wanted = np.concatenate([wanted, leasts, hash_strings(first(links, MOST_MENTIONS, "right_id")["right_id"])])
    found: dict[int, Outline] = {}
    for table in forest.stream():
        trees = Trees.read(table, cut)
        found |= _outlines(trees, _shown_leaves(trees, leasts, wanted, most))
    return [found[least] for least in leasts.tolist()]


def with_full_ids(pairs: Dataset, linkage: Linkage) -> Dataset:
    """With the run's mention ids as `left_id` and `right_id`, in place of each table's own."""
    return pairs.map(partial(_with_prefixes, linkage), pairs.schema)


def _with_prefixes(linkage: Linkage, table: pa.Table) -> pa.Table:
    ids = {f"{side}_id": pc.utf8_replace_slice(table[f"{side}_id"], 0, 0, linkage.prefix(side)) for side in SIDES}
    return with_columns(table, table.schema, **ids)


def _entities(cut: int, wanted: np.ndarray, priorities: np.ndarray, table: pa.Table) -> pa.Table:
    trees = Trees.read(table, cut)
    placed = trees.placed
    leaves, tops = placed[trees.nodes["span"] == 1], placed["entity"] == np.arange(len(placed))

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(leaves["entity"], weights, len(placed))[tops]

    best, places = np.full(len(placed), np.inf), pc.index_in(leaves["id"].copy(), pa.array(wanted)).fill_null(-1)
    np.minimum.at(best, leaves["entity"], np.append(priorities, np.inf)[values(places)])
    columns = {
        "least": placed["least"][tops],
        "size": placed["size"][tops],
        "super": trees.super_entities[tops],
        "doubt": total(expit(-trees.nodes["score"][leaves["parent"]]) * (leaves["parent"] >= 0)),
        "wanted": best[tops],
    }
    return pa.table(columns, schema=_ENTITIES)


def _priorities(table: pa.Table) -> np.ndarray:
    """Below 1 for an entity that is on one of the lists, by how high; from 1 to 2 for those that fill the room left."""
    least, priorities = values(table["least"]), values(table["wanted"])

    def list_by(sort_key: np.ndarray, length: int, start: int) -> None:
        listed = np.lexsort((least, sort_key))[:length]
        priorities[listed] = np.minimum(priorities[listed], start + np.arange(len(listed)) / length)

    list_by(-values(table["size"]), LARGEST, start=0)
    list_by(-values(table["doubt"]), DOUBTFUL, start=0)
    drawn = hash_pairs(values(table["super"]), 0)
    list_by(drawn, RANDOM, start=0)
    list_by(drawn, MOST_MENTIONS, start=1)
    return priorities


def _with_siblings(entities: Dataset, chosen: pa.Table) -> pa.Table:
    """Sort by priority, and add the largest entities of each listed one's super-entity at the same priority."""
    priorities = _priorities(chosen)
    order = np.argsort(priorities)[: np.count_nonzero(priorities < 1)]
    super_entities, firsts = np.unique(values(chosen["super"])[order], return_index=True)
    within = where(entities, lambda table: np.isin(table["super"], super_entities))
    siblings = fold(within, lambda table: first_of_each(table, SIBLINGS, "super", "-size", "least"))
    inherited = priorities[order[firsts]][positions(super_entities, values(siblings["super"]))]
    both = pa.concat_tables([chosen, siblings])
    both = both.take(np.lexsort((values(both["least"]), np.concatenate([priorities, inherited]))))
    return both.take(np.sort(np.unique(values(both["least"]), return_index=True)[1]))


def _shown_leaves(trees: Trees, leasts: np.ndarray, wanted: np.ndarray, most: int) -> np.ndarray:
    """Of each chosen entity the `wanted` keys and the cores of the largest branches, then the least keys.

    Keys are hashes, so those are a random sample.
    """
    entity = trees.placed["entity"]
    leaves = np.flatnonzero((trees.nodes["span"] == 1) & np.isin(trees.placed["least"][entity], leasts))
    keys, stands_for = trees.nodes["key"], np.zeros(len(entity), np.int64)
    np.maximum.at(stands_for, cores(trees.placed)[entity >= 0], trees.placed["size"][entity >= 0])
    leaves = leaves[np.lexsort((keys[leaves], -stands_for[leaves], entity[leaves]))]
    rank = places_in_runs(entity[leaves])
    turn = np.where(rank == 0, 0, np.where(np.isin(keys[leaves], wanted), 1, 2 + (rank >= most // 2)))
    leaves = leaves[np.lexsort((keys[leaves], turn, entity[leaves]))]
    return np.sort(leaves[places_in_runs(entity[leaves]) < most])


def _outlines(trees: Trees, leaves: np.ndarray) -> dict[int, Outline]:
    """The entities of these leaves, by least key.

    A chain of nodes that pruning leaves with one child each becomes one node, with the size of its top and the score
    of its bottom. Where a node's core is not shown, the first of its mentions that is takes its place.
    """
    nodes, entity, parent = trees.nodes, trees.placed["entity"], trees.placed["parent"]
    every = np.arange(len(nodes))
    shown = (np.searchsorted(leaves, every + nodes["span"]) - np.searchsorted(leaves, every)) * (entity >= 0)
    live = np.flatnonzero(shown)
    opens_chain = (entity[live] == live) | (shown[live] < shown[parent[live]])
    tops, bottoms = live[opens_chain], live[np.roll(opens_chain, -1)]
    branches = np.empty(len(tops), BRANCH)
    branches["shown"] = shown[tops]
    branches["size"] = trees.placed["size"][tops]
    branches["score"] = nodes["score"][bottoms]
    core = cores(trees.placed)[tops]
    core = np.where(np.isin(core, leaves), core, tops)
    branches["core"] = np.searchsorted(leaves, core) - np.searchsorted(leaves, entity[tops])
    found = {}
    for start, end in pairwise(run_starts(entity[tops])):
        top, own = tops[start], branches[start:end]
        keys = nodes["key"][bottoms[start:end][own["shown"] == 1]]
        found[int(trees.placed["least"][top])] = Outline(keys, own)
    return found
