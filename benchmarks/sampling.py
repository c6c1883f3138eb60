"""Whether sampling harder finds trees that score better, and whether those are more right.

python -m benchmarks.sampling [--corpora FOLDER] [--part train] [--only arnetminer ecb-plus]
"""

import tempfile
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.corpora import Corpus, corpus_options, resolved_again, resolved_corpora
from coref_spark.metrics import evaluate_labels

GREEDY = "chain.sweeps = 0"
HARDER = "chain.sweeps = 8\nchain.patience = 0\nchain.temperature = 1.0\nrounds.parts = 24"


def score_and_f1(corpus: Corpus, settings: str) -> tuple[float, float]:
    run = resolved_again(corpus, settings)
    score = pc.sum(pq.read_table(run / "tree")["score"]).as_py()
    return score, evaluate_labels(pq.read_table(run / "assignments"), corpus.gold, corpus.labels)["b3_f1"]


def main() -> None:
    arguments = corpus_options(__doc__).parse_args()
    print("| Corpus | Score, against greedy | B³ F1, against greedy |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in resolved_corpora(arguments, Path(scratch)):
            (score, f1), (harder_score, harder_f1) = (score_and_f1(corpus, settings) for settings in (GREEDY, HARDER))
            print(f"| {corpus.name} | {harder_score / score - 1:+.1%} | {harder_f1 - f1:+.3f} |", flush=True)


if __name__ == "__main__":
    main()
