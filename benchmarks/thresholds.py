"""How near `update --threshold` comes to a fresh run, and to the count that the report foresees.

    python -m benchmarks.thresholds [--corpora FOLDER] [--role unseen] [--only NAME ...]

Agreement is the B³ F1 of the update's entities against the fresh run's. The count is of links, or else of entities.
"""

import pandas as pd

import coref_spark as cs
from benchmarks.listed import list_parser, listed
from coref_spark.rounds.pairs import pairs_of
from coref_spark.views.report.threshold import STEPS, Thresholds

THRESHOLDS = (0.2, 0.8)


def main() -> None:
    found = []
    for corpus in listed(list_parser(__doc__).parse_args()):
        stored = (run := corpus.run())._stored()
        foreseen = Thresholds(stored, pairs_of(stored).cache()).counts()
        for threshold in THRESHOLDS:
            moved, fresh = cs.update(run, threshold=threshold), corpus.run(threshold=threshold)
            counts = moved.manifest["counts"]
            error = foreseen[round(threshold * STEPS) - 1] / counts.get("links", counts["entities"]) - 1
            found.append((corpus.name, threshold, cs.evaluate(moved, fresh.assignments)["b3_f1"], error))
    table = pd.DataFrame(found, columns=["corpus", "threshold", "agreement", "error of the count"])
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    main()
