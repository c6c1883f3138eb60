"""How well confidence ranks and predicts what is right, and what the chain adds to that and to F1.

    python -m benchmarks.confidence [--corpora FOLDER] [--role unseen] [--only NAME ...]

Without the chain there are no sweeps and no rivals: the greedy merge stands, and each join has the odds of its score.
"""

import numpy as np
import pandas as pd

import coref_spark as cs
from benchmarks.listed import list_parser, listed

WAYS = {"": {}, " without the chain": {"chain": {"sweeps": 0, "rivals": 0}}}
SOLVED = 0.98
"""A corpus with a higher F1 has too few errors to rank, and is left out of the means."""


def judged(run: cs.Run, gold: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each link, or else of each labelled mention, and whether it is right."""
    truth = gold.set_index("mention_id").entity_id.dropna()
    if "links" in run.manifest["counts"]:
        links = run.links
        return links.confidence.to_numpy(), (links.left_id.map(truth) == links.right_id.map(truth)).to_numpy()
    rows = run.assignments.join(truth.rename("true"), on="mention_id", how="inner")
    piece = rows.groupby(["true", "entity_id"]).true.transform("size")
    of_true, of_entity = (piece == piece.groupby(rows[by]).transform("max") for by in ("true", "entity_id"))
    return rows.confidence.to_numpy(), (of_true & of_entity).to_numpy()


def auc(stated: np.ndarray, right: np.ndarray) -> float:
    """The chance that a rightly placed mention has more confidence than a misplaced one."""
    good, bad = right.sum(), (~right).sum()
    return float((pd.Series(stated).rank()[right].sum() - good * (good + 1) / 2) / (good * bad)) if bad else 1.0


def calibration_error(stated: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right, over ten bins of equal size."""
    return float(
        np.mean([abs(gaps.mean()) for gaps in np.array_split((stated - right)[stated.argsort(kind="stable")], 10)])
    )


def main() -> None:
    found = []
    for corpus in listed(list_parser(__doc__).parse_args()):
        row = {"corpus": corpus.name, "kind": corpus.kind}
        for way, config in WAYS.items():
            outcome = judged(run := corpus.run(config=config), corpus.gold)
            row |= {f"F1{way}": corpus.f1(run), f"AUC{way}": auc(*outcome), f"error{way}": calibration_error(*outcome)}
        found.append(row)
    table = pd.DataFrame(found).set_index("corpus")
    print(table.round(3).to_string(), table[table.F1 < SOLVED].groupby("kind").mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
