"""How well `confidence` is calibrated, and how many of the wrongly placed mentions its lowest tenth holds.

    python -m benchmarks.confidence [--corpora FOLDER]

A mention is rightly placed if its entity and its true entity are each other's largest piece: no other true entity has
more mentions in this entity, and no other entity has more of this true one. Ties go by id.
Only labelled mentions count.
"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from benchmarks.corpora import Corpus, corpus_options, resolved_corpora

EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)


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


def main() -> None:
    arguments, tables = corpus_options(__doc__).parse_args(), []
    print("| Corpus | Wrongly placed | Calibration error | In the lowest tenth | At best |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in resolved_corpora(arguments, Path(scratch)):
            rows = judged(corpus)
            found = rows["confidence"].to_numpy(), rows["right"].to_numpy()
            figures = f"{calibration_error(*found):.3f} | {caught(*found):.0%} | {caught(found[1], found[1]):.0%}"
            print(f"| {corpus.name} | {1 - found[1].mean():.1%} | {figures} |", flush=True)
            tables.append(f"| {corpus.name} | {' | '.join(reliability(*found))} |")
    bins = [f"{low:g} to {high:g}" for low, high in pairwise(EDGES)]
    print("\nThe share that is rightly placed, and the mentions, by confidence:\n")
    print(f"| Corpus | {' | '.join(bins)} |", "|---" * len(EDGES) + "|", *tables, sep="\n")


if __name__ == "__main__":
    main()
