"""What 100 answers to the report's review queue gain in B³ F1, against 100 answers about random pairs.

    python -m benchmarks.review [--corpora FOLDER]

The gold labels answer, and `update` applies the answers. Two random mentions are almost never one entity, so random
pairs that share a name are measured too. A pair that the labels cannot judge is passed over.
"""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import Corpus, command, corpus_options, resolved_corpora
from coref_spark.engines.local import LocalEngine
from coref_spark.metrics import evaluate_labels
from coref_spark.store import open_run
from coref_spark.views.report import gather

ANSWERS = 100
Pairs = Iterable[tuple[str, str]]


def queued(corpus: Corpus) -> Pairs:
    for question in gather(LocalEngine(), open_run(str(corpus.run)))["review"]:
        yield tuple(side["mention"].mention_id for side in question["sides"])


def at_random(corpus: Corpus, by_name: bool) -> Pairs:
    rows = pq.read_table(corpus.run / "mentions", columns=["mention_id", "name"]).sort_by("mention_id")
    ids, names = (column.to_numpy() for column in rows.columns)
    rng = np.random.default_rng(0)
    for left in rng.permutation(len(ids)):
        right = rng.choice(np.flatnonzero(names == names[left])) if by_name else rng.integers(len(ids))
        if left != right:
            yield ids[left], ids[right]


def answered(corpus: Corpus, pairs: Pairs) -> Iterator[dict[str, str]]:
    truth = dict(zip(*(column.to_pylist() for column in corpus.gold.columns), strict=True))
    for left, right in pairs:
        if left in truth or right in truth:
            same = truth.get(left) == truth.get(right)
            yield {"left": left, "right": right, "relation": "same" if same else "different"}


def b3_f1(corpus: Corpus, run: Path) -> float:
    return evaluate_labels(pq.read_table(run / "assignments"), corpus.gold, corpus.labels)["b3_f1"]


def gain(corpus: Corpus, pairs: Pairs) -> str:
    """With the number of answers that went against the run, of those that were given."""
    answers = list(islice(answered(corpus, pairs), ANSWERS))
    if not answers:
        return "no pair is labelled"
    entity = {row["mention_id"]: row["entity_id"] for row in pq.read_table(corpus.run / "assignments").to_pylist()}
    against = sum((entity[row["left"]] == entity[row["right"]]) != (row["relation"] == "same") for row in answers)
    with tempfile.TemporaryDirectory() as scratch:
        pq.write_table(pa.Table.from_pylist(answers), constraints := Path(scratch, "answers.parquet"))
        command("update", corpus.run, "--constraints", constraints, "--out", new := Path(scratch, "run"))
        return f"{b3_f1(corpus, new) - b3_f1(corpus, corpus.run):+.4f} ({against} of {len(answers)})"


def main() -> None:
    arguments = corpus_options(__doc__).parse_args()
    print("| Corpus | B³ F1 before | Review queue | Random pairs | Random pairs of one name |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in resolved_corpora(arguments, Path(scratch)):
            ways = queued(corpus), at_random(corpus, by_name=False), at_random(corpus, by_name=True)
            gains = [gain(corpus, pairs) for pairs in ways]
            print(f"| {corpus.name} | {b3_f1(corpus, corpus.run):.4f} | {' | '.join(gains)} |", flush=True)
    print("\nIn brackets: the answers that went against the run, of those given.")


if __name__ == "__main__":
    main()
