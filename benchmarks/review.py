"""What answers do to F1, with the gold labels as the reviewer.

    python -m benchmarks.review [--corpora FOLDER] [--role unseen] [--only NAME ...] [--ways NAME ...]

Each batch is applied by `update --learn`. A wrong answer is the opposite of the true one.
"""

import numpy as np
import pandas as pd

import coref_spark as cs
from benchmarks.listed import list_parser, listed

WAYS = {"20": (1, 20, 0), "20-wrong": (1, 20, 1), "200": (4, 50, 0), "200-wrong": (4, 50, 10)}
"""The batches, the answers in each, and how many are wrong in all."""


def reviewed(run: cs.Run, truth: pd.Series, batches: int, count: int, wrong: int) -> cs.Run:
    is_wrong = np.random.default_rng(0).permutation(batches * count).reshape(batches, count) < wrong
    for flipped in is_wrong:
        pairs = cs.review(run, count=count)[["left", "right"]]
        same = (pairs.left.map(truth) == pairs.right.map(truth)) ^ flipped[: len(pairs)]
        run = cs.update(run, constraints=pairs.assign(relation=np.where(same, "same", "different")), learn=True)
    return run


def main() -> None:
    parser = list_parser(__doc__)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    arguments, found = parser.parse_args(), {}
    for corpus in listed(arguments):
        run, truth = corpus.run(), corpus.gold.set_index("mention_id").entity_id
        after = {way: corpus.f1(reviewed(run, truth, *WAYS[way])) for way in arguments.ways}
        found[corpus.kind, corpus.name] = {"before": corpus.f1(run), **after}
    table = pd.DataFrame(found).T
    removed = table[arguments.ways].sub(table.before, axis=0).div(1 - table.before, axis=0).mean()
    print(table.round(3).to_string(), table.groupby(level=0).mean().round(3).to_string(), sep="\n\n")
    print("\nError removed:", ", ".join(f"{share:.0%} by {way}" for way, share in removed.items()))


if __name__ == "__main__":
    main()
