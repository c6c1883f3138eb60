"""Fit what a very crowded name takes from the gain of a merge, and write that weight into the default model.

    python -m benchmarks.fit_crowds

The networks are fitted on tables where few names have more than 300 mentions. Among more bearers, the best chance
resemblance is stronger, so a merge needs more evidence. The weight with the best mean B³ F1 is kept. Two of the inputs
have single entities of thousands of mentions, which too high a price would break up.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import coref_spark
from benchmarks.corpora import corpora_parser
from benchmarks.refit.__main__ import SHIPPED, write
from benchmarks.synthetic import chunks
from coref_spark.calibration.default import Default, load_default
from coref_spark.metrics import evaluate_labels

WEIGHTS = (0.0, -0.4, -0.6, -0.8)
GENERATED = (("one-name", 4_000), ("one-name", 40_000), ("one-entity", 100_000))
SEED = 1
"""The benchmarks that report on these shapes use 0."""


def with_weight(default: Default, weight: float) -> Default:
    namesakes = default.by_kind["namesakes"]
    namesakes = namesakes | {"structure": namesakes["structure"] | {"overcrowding": weight}}
    return replace(default, by_kind=default.by_kind | {"namesakes": namesakes})


def b3_f1(mentions: pa.Table, defaults: Path) -> float:
    run = coref_spark.resolve(mentions, config={"model": {"defaults": str(defaults)}})
    gold = mentions.select(["mention_id", "entity_id"]).drop_null()
    return evaluate_labels(run.assignments, gold, "complete")["b3_f1"]


def main() -> None:
    inputs = [pq.read_table(corpora_parser(__doc__).parse_args().corpora / "patentsview" / "train.parquet")]
    inputs += [pa.concat_tables(chunks(mentions, shape, SEED)) for shape, mentions in GENERATED]
    default, scores = load_default(None), {}
    with tempfile.TemporaryDirectory() as folder:
        for weight in WEIGHTS:
            write(with_weight(default, weight), file := Path(folder, f"{weight}.json"))
            scores[weight] = [b3_f1(mentions, file) for mentions in inputs]
            print(weight, np.round(scores[weight], 3), flush=True)
    write(with_weight(default, max(WEIGHTS, key=lambda weight: np.mean(scores[weight]))), SHIPPED)


if __name__ == "__main__":
    main()
