"""Fit the default model on the training part of each corpus and on generated tables.

    python -m fitting                                  # rewrites coref_spark/default_model.json
    python -m fitting --seed 1 --out other.json        # to try as model.defaults
    python -m fitting --without john-smith --out other.json

Each pass searches new tables under the model so far, starting from one that merges nothing, and keeps the pairs of
states that their labels rank. The workers and the aggregator of `train` then fit a network to those pairs.
"""

import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.corpora import corpora_parser
from fitting.network import fit, untrained, write
from fitting.pooling import Observed, observe
from fitting.tables import Draw, draws, plain_draws, table_of

SHIPPED = Path(__file__).parents[1] / "coref_spark" / "default_model.json"
SCALES = (0.05, 0.15, 0.5, 0.9)
"""How many tables each pass draws, as a share of a full one."""
KEPT = 2
"""How many of those passes a fit takes its pairs from. A last one adds plain tables to them, and fine-tunes."""
PAIRS_PER_SOURCE = 5000


def observed(corpora: Path, default: Path, draw: Draw) -> tuple[Observed, float]:
    logging.disable(logging.WARNING)
    table, edges, config = table_of(draw, corpora)
    config |= {"model": {"defaults": str(default), "node_count": -draw.merge_bonus}}
    return observe(table, edges, config, round(PAIRS_PER_SOURCE * draw.weight), draw.seed), draw.weight


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--seed", type=int, choices=range(5), default=0)
    parser.add_argument("--without", nargs="+", default=(), metavar="CORPUS")
    arguments = parser.parse_args()
    default, passes = untrained(), []
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        for turn, number in enumerate(range(first := arguments.seed * (len(SCALES) + 1), first + len(SCALES) + 1)):
            is_last = turn == len(SCALES)
            drawn = plain_draws(number) if is_last else draws(number, SCALES[turn])
            write(default, path := Path(scratch, f"{number}.json"))
            wanted = [draw for draw in drawn if set(draw.source.split("+")).isdisjoint(arguments.without)]
            passes = [*passes, list(pool.map(partial(observed, arguments.corpora, path), wanted))][-KEPT - is_last :]
            default = fit(
                (table for tables in passes for table in tables), arguments.seed, default if is_last else None
            )
            print(f"Learned from {sum(map(len, passes)):,} tables.", flush=True)
    write(default, arguments.out)


if __name__ == "__main__":
    main()
