"""How much of the B³ error four batches of 50 answers remove, with the gold labels as the reviewer.

    python -m benchmarks.review [--corpora FOLDER] [--part train] [--ways NAME ...]

Each batch is applied by `update --learn`. Two random mentions are almost never one entity, so the random pairs are
drawn from rows that share a word. A wrong answer is the opposite of the true one.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import coref_spark as cs
from benchmarks.corpora import corpora_parser

NAMES = ("arnetminer", "ncbi-disease", "aida", "reverb", "records/chicago-childcare", "records/affiliations")
BATCHES, ANSWERS, WRONG_SHARE = 4, 50, 0.05
Choose = Callable[[cs.Run, np.random.Generator], pd.DataFrame]


def chosen(run: cs.Run, _: np.random.Generator) -> pd.DataFrame:
    return cs.review(run, count=ANSWERS)[["left", "right"]]


def at_random(run: cs.Run, rng: np.random.Generator) -> pd.DataFrame:
    """Two mentions whose entities' names share a word."""
    rows = run.rows.set_index("mention_id").sort_index()
    words = rows.entity_name.str.lower().str.split().explode().dropna().rename("word").reset_index()
    bearers = words.drop_duplicates().groupby("word").mention_id.agg(list)
    drawn = words[words.word.map(bearers.map(len)) > 1].sample(ANSWERS, random_state=rng)
    pairs = [(own, rng.choice([other for other in bearers[word] if other != own])) for own, word in drawn.to_numpy()]
    return pd.DataFrame(pairs, columns=["left", "right"])


def reviewed(choose: Choose, run: cs.Run, truth: pd.Series, wrong: float = 0.0, learn: bool = True) -> cs.Run:
    rng = np.random.default_rng(0)
    for _ in range(BATCHES):
        pairs = choose(run, rng)
        same = (pairs.left.map(truth) == pairs.right.map(truth)) ^ (rng.random(len(pairs)) < wrong)
        run = cs.update(run, constraints=pairs.assign(relation=np.where(same, "same", "different")), learn=learn)
    return run


WAYS = {
    "review": partial(reviewed, chosen),
    "wrong": partial(reviewed, chosen, wrong=WRONG_SHARE),
    "random": partial(reviewed, at_random),
    "no-learn": partial(reviewed, chosen, learn=False),
}


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=NAMES, metavar="NAME")
    parser.add_argument("--part", choices=("train", "test"), default="test", help="tune on train; report on test")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    arguments, removed = parser.parse_args(), []
    print(f"| Corpus | B³ F1 before | {' | '.join(arguments.ways)} |\n{'|---' * (2 + len(arguments.ways))}|")
    for folder in (arguments.corpora / name for name in arguments.only):
        gold = pd.read_parquet(folder / ("train.parquet" if arguments.part == "train" else "test_gold.parquet"))
        run, truth = cs.resolve(folder / f"{arguments.part}.parquet"), gold.set_index("mention_id").entity_id
        runs = [run, *(WAYS[way](run, truth) for way in arguments.ways)]
        before, *after = (cs.evaluate(own, gold[["mention_id", "entity_id"]])["b3_f1"] for own in runs)
        removed.append([(score - before) / (1 - before) for score in after])
        cells = (f"{score:.3f} ({share:.0%})" for score, share in zip(after, removed[-1], strict=True))
        print(f"| {folder.name} | {before:.3f} | {' | '.join(cells)} |", flush=True)
    print(f"| Error removed | | {' | '.join(f'{share:.0%}' for share in np.mean(removed, axis=0))} |")


if __name__ == "__main__":
    main()
