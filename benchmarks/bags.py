"""What bounding the bags loses: each corpus resolved as usual, and again with every token and name kept.

    python -m benchmarks.bags [--corpora FOLDER]

Agreement is the B³ F1 of one run's entities against the other's. That between two seeds is given for scale.
"""

import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import Corpus, corpus_options, resolved_again, resolved_corpora
from coref_spark.metrics import evaluate_labels

UNBOUNDED = "features.bag_size = 0"


def resolved(corpus: Corpus, settings: str = "", seed: int = 0) -> tuple[pa.Table, float]:
    """The assignments of another run, and the CPU seconds that it took."""
    started = time.process_time()
    run = resolved_again(corpus, settings, seed)
    return pq.read_table(run / "assignments"), time.process_time() - started


def main() -> None:
    arguments = corpus_options(__doc__).parse_args()
    print("| Corpus | B³ F1, bounded | Unbounded | Agreement | Between seeds | CPU time, unbounded |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in resolved_corpora(arguments, Path(scratch)):
            bounded = pq.read_table(corpus.run / "assignments")
            reseeded, seconds = resolved(corpus, seed=1)
            unbounded, longer = resolved(corpus, UNBOUNDED)
            scores = [evaluate_labels(found, corpus.gold, corpus.labels) for found in (bounded, unbounded)]
            scores += [evaluate_labels(found, bounded, "complete") for found in (unbounded, reseeded)]
            cells = " | ".join(f"{found['b3_f1']:.3f}" for found in scores)
            print(f"| {corpus.name} | {cells} | {longer / seconds:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
