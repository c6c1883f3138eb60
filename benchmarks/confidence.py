"""How well `confidence` is calibrated, and how many of the wrongly placed mentions its lowest tenth holds.

    python -m benchmarks.confidence [--corpora FOLDER] [--fit]

A mention is rightly placed if its entity and its true entity are each other's largest piece: no other true entity has
more mentions in this entity, and no other entity has more of this true one. Ties go by id.
Only labelled mentions count.

--fit finds the weights of coref_spark/rounds/confidence.py on the training parts, with every corpus counting alike,
and scores each corpus under weights that were fitted to the others.
"""

import tempfile
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.corpora import Corpus, corpus_options, resolved_corpora
from coref_spark.engines.local import LocalEngine
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.confidence import WEIGHTS, signals
from coref_spark.rounds.selection import select_entities
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run

EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)


class Examples(NamedTuple):
    """A row for each labelled mention of a corpus. The columns of `signals` are in the order of WEIGHTS."""

    signals: np.ndarray
    right: np.ndarray


def judged(corpus: Corpus) -> pd.DataFrame:
    """The labelled mentions' assignments, and whether each is `right`."""
    gold = corpus.gold.to_pandas().rename(columns={"entity_id": "true"})
    rows = pq.read_table(corpus.run / "assignments").to_pandas().merge(gold, on="mention_id")
    pieces = rows.groupby(["entity_id", "true"]).size().sort_values(ascending=False, kind="stable").reset_index()
    pieces["right"] = ~pieces.duplicated("entity_id") & ~pieces.duplicated("true")
    return rows.merge(pieces[["entity_id", "true", "right"]]).sort_values("mention_id")


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right, over ten bins of equal width."""
    return float(np.abs(np.bincount((confidence * 10).astype(int).clip(max=9), confidence - right)).sum() / len(right))


def caught(confidence: np.ndarray, right: np.ndarray) -> float:
    """The share of the wrongly placed mentions that lie in the least confident tenth."""
    return float((~right)[np.argsort(confidence, kind="stable")[: len(right) // 10]].sum() / max((~right).sum(), 1))


def reliability(confidence: np.ndarray, right: np.ndarray) -> list[str]:
    bins = np.digitize(confidence, EDGES[1:-1])
    return [
        f"{right[bins == n].mean():.2f} ({(bins == n).sum():,})" if (bins == n).any() else ""
        for n in range(len(EDGES) - 1)
    ]


def examples_of(corpus: Corpus) -> Examples:
    stored, rows = StoredRun.open(LocalEngine(), open_run(str(corpus.run))), judged(corpus)
    nodes = select_entities(stored.table("forest"), stored.run.manifest["cut"]).select("key", "weakness", "rival")
    names = stored.table("mentions").select("mention_id", "name").collect()
    names = names.append_column("key", pa.array(hash_strings(names["mention_id"])))
    rows = rows.merge(names.join(nodes.collect(), "key").to_pandas(), on="mention_id")
    found = signals(pa.Table.from_pandas(rows[["name", "weakness", "rival"]]))
    return Examples(np.column_stack([found[name] for name in WEIGHTS]), rows["right"].to_numpy())


def fit(corpora: list[Examples]) -> np.ndarray:
    def loss(weights: np.ndarray) -> float:
        return -sum(log_expit(np.where(own.right, 1, -1) * (own.signals @ weights)).mean() for own in corpora)

    return np.asarray(minimize(loss, np.zeros(len(WEIGHTS))).x)


def print_fit(corpora: Iterable[Corpus]) -> None:
    examples, held_out = {corpus.name: examples_of(corpus) for corpus in corpora}, {}
    for name, own in examples.items():
        weights = fit([other for other in examples.values() if other is not own])
        held_out[name] = expit(own.signals @ weights), own.right
    print_tables(held_out)
    print("\nWEIGHTS =", dict(zip(WEIGHTS, fit(list(examples.values())).round(2).tolist(), strict=True)))


def print_measures(corpora: Iterable[Corpus]) -> None:
    rows = {corpus.name: judged(corpus) for corpus in corpora}
    print_tables({name: (own["confidence"].to_numpy(), own["right"].to_numpy()) for name, own in rows.items()})


def print_tables(corpora: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    print("| Corpus | Wrongly placed | Calibration error | In the lowest tenth | At best |\n|---|---|---|---|---|")
    for name, (confidence, right) in corpora.items():
        shares = f"{caught(confidence, right):.0%} | {caught(right, right):.0%}"
        print(f"| {name} | {1 - right.mean():.1%} | {calibration_error(confidence, right):.3f} | {shares} |")
    bins = [f"{low:g} to {high:g}" for low, high in pairwise(EDGES)]
    print("\nThe share that is rightly placed, and the mentions, by confidence:\n")
    print(f"| Corpus | {' | '.join(bins)} |\n{'|---' * len(EDGES)}|")
    for name, (confidence, right) in corpora.items():
        print(f"| {name} | {' | '.join(reliability(confidence, right))} |")


def main() -> None:
    parser = corpus_options(__doc__)
    parser.add_argument("--fit", action="store_true", help="fit the weights, always on the training parts")
    arguments = parser.parse_args()
    if arguments.fit:
        arguments.part = "train"
    with tempfile.TemporaryDirectory() as scratch:
        (print_fit if arguments.fit else print_measures)(resolved_corpora(arguments, Path(scratch)))


if __name__ == "__main__":
    main()
