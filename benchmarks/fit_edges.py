"""Fit what edges add to the gain of a merge, on generated graphs, and write the weights that the package ships.

    python -m benchmarks.fit_edges [--seeds 4]

Each graph is seen at several stages of its resolution, with its true entities in more or fewer pieces. A logistic
regression says whether two pieces are one entity from the default model's gain and the features of their edges. Each
graph has an intercept of its own, so that the weights do not learn the model's bias on invented names. Run it again
after refitting the default model.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import optimize, sparse, special

import coref_spark
from benchmarks.generators.graphs import GRAPHS, Generated
from benchmarks.graphs import b3_f1
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.graphs.refreshing import with_stored_edges
from coref_spark.graphs.weights import FITTED
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.comparing import compare_parts
from coref_spark.scoring.features import Shape
from coref_spark.scoring.potentials.graph import GRAPH
from coref_spark.scoring.weights import EDGES
from coref_spark.store import open_run
from coref_spark.views.explain.sample import ExplainedRows

STAGES = (0.0, 0.5, 0.85)
"""The chance that a node has joined one of the two main pieces of its entity."""
MOST_HOLDERS = 12
"""A neighbour that more pieces share does not bring them together."""
RIDGE = 0.05
SCALES, NOISE = (0.2, 0.4, 0.7), 0.005
"""The least scale is taken whose B³ F1 is within NOISE of the best."""
_write_features, _FEATURES = GRAPH.merge, len(GRAPH.shared)


class Examples(NamedTuple):
    gains: np.ndarray
    features: np.ndarray
    same: np.ndarray


def examples(graph: Generated, rng: np.random.Generator) -> Iterator[Examples]:
    run, engine = coref_spark.resolve(graph.nodes, edges=graph.edges, config={"rounds": {"most": 1}}), LocalEngine()
    stored, keys = StoredRun.open(engine, open_run(run.path)), hash_strings(graph.nodes["mention_id"])
    sample, entities = ExplainedRows.of(stored, keys), _codes(graph.nodes["entity_id"])
    for stage in STAGES:
        alone = 2 + np.arange(len(keys))
        within = np.where(rng.random(len(keys)) < stage, rng.integers(2, size=len(keys)), alone)
        pieces = np.unique(entities * (len(keys) + 2) + within, return_inverse=True)[1]
        assigned = pa.table({"mention_id": graph.nodes["mention_id"], "entity_id": pa.array(pieces).cast(pa.string())})
        parts, order = with_stored_edges(stored, engine.distribute(assigned), sample.parts, keys), np.argsort(pieces)
        starts = run_starts(pieces[order])
        sums, truth = sum_parts(parts, order, starts, sample.job.layout.summary_limits()), entities[order[starts[:-1]]]
        left, right = _meetings(graph, pieces)
        scorer = replace(sample.job, weights=sample.job.weights | {EDGES: {}}).scorer()
        gains, dots, sides = compare_parts(sums, left, right, scorer)
        features = _features(scorer.function.features, scorer.shape, sides, dots)
        yield Examples(gains, features, truth[left] == truth[right])


@numba.njit
def _features(room: np.ndarray, shape: Shape, sums: np.ndarray, dots: np.ndarray) -> np.ndarray:
    found = np.zeros((len(dots), _FEATURES))
    for pair in range(len(dots)):
        for at in range(_write_features(room, 0, 0, shape, sums[pair, 0], sums[pair, 1], dots[pair])):
            found[pair, room[at].index] = room[at].value
    return found


def _codes(texts: pa.ChunkedArray) -> np.ndarray:
    return pc.index_in(texts, texts.unique()).to_numpy().astype(np.int64)


def _meetings(graph: Generated, pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of pieces that share a word of their names, a neighbour or an edge."""
    count, words = pieces.max() + 1, pc.utf8_split_whitespace(pc.utf8_lower(graph.nodes["name"]))
    ends = [pieces[pc.index_in(graph.edges[end], graph.nodes["mention_id"]).to_numpy()] for end in ("source", "target")]
    owners, terms = pieces[pc.list_parent_indices(words).to_numpy()], _codes(pc.list_flatten(words))
    linked = sparse.csr_array((np.ones(len(ends[0])), ends), (count, count))
    linked = (linked + linked.T).astype(bool)
    named = sparse.csr_array((np.ones(len(terms)), (owners, terms)), (count, terms.max() + 1)).astype(bool)
    held = sparse.hstack([named, linked[:, np.flatnonzero(linked.sum(axis=0) <= MOST_HOLDERS)]], format="csr")
    return sparse.triu(held @ held.T + linked, 1).nonzero()


def fit(seen: list[Examples]) -> dict[str, float]:
    """The weights, in units of the gain. Each counts only in its own direction."""
    gains, features, same = (np.concatenate(column) for column in zip(*seen, strict=True))
    graphs = np.repeat(np.arange(len(seen)) // len(STAGES), [len(one.gains) for one in seen])
    inputs, count = np.column_stack([gains, features]), 1 + features.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = inputs @ weights[:count] + weights[count:][graphs]
        errors = special.expit(odds) - same
        gradient = np.concatenate([errors @ inputs, np.bincount(graphs, errors)]) + 2 * RIDGE * weights
        return (np.logaddexp(0, odds) - odds * same).sum() + RIDGE * weights @ weights, gradient

    bounds = [(0.01, None), *((None, 0) if name in GRAPH.against else (0, None) for name in GRAPH.shared)]
    bounds += [(None, None)] * (graphs.max() + 1)
    slope, *weights = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x[:count]
    return {name: round(float(weight / slope), 3) + 0.0 for name, weight in zip(GRAPH.shared, weights, strict=True)}


def write(weights: dict[str, float], scale: float) -> None:
    """Replace the shipped weights. Those of shared neighbours are multiplied by `scale`."""
    scaled = {name: round(weight * scale ** name.startswith("neighbour"), 3) for name, weight in weights.items()}
    FITTED.write_text(json.dumps(scaled, indent=1) + "\n", encoding="utf-8")


def best_scale(weights: dict[str, float]) -> float:
    """In a run a wrong merge makes more neighbours look shared, which pairs of true pieces cannot show."""
    graphs, scores = [family(0) for family in GRAPHS.values()], {}
    for scale in SCALES:
        write(weights, scale)
        scores[scale] = [b3_f1(nodes, edges, nodes, nodes["mention_id"]) for nodes, edges in graphs]
        print(scale, scores[scale], flush=True)
    best = max(map(np.mean, scores.values()))
    return min(scale for scale in SCALES if np.mean(scores[scale]) > best - NOISE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=4, help="how many graphs of each family")
    seeds, rng = range(parser.parse_args().seeds), np.random.default_rng(0)
    weights = fit([found for family in GRAPHS.values() for seed in seeds for found in examples(family(seed), rng)])
    write(weights, best_scale(weights))


if __name__ == "__main__":
    main()
