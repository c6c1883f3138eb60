"""Fit the default model on the training part of each corpus and on generated tables.

    python -m fitting                                  # rewrites coref_spark/default_model.json
    python -m fitting --seed 1 --out other.json        # to try as model.defaults
    python -m fitting --without john-smith --out other.json

Each pass searches new tables under the model so far, starting from one that merges nothing, and keeps the pairs of
states that their labels rank. The workers and the aggregator of `train` then fit a network to those pairs.
A last pass adds plain tables, and only fine-tunes.
"""

import logging
import tempfile
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.corpora import corpora_parser
from coref_spark.calibration.default import Default
from fitting.network import fit, untrained, write
from fitting.pooling import Observed, observe
from fitting.tables import Draw, draws, plain_draws, table_of

SHIPPED = Path(__file__).parents[1] / "coref_spark" / "default_model.json"
SCALES = (0.05, 0.15, 0.5, 0.9)
"""How many tables each pass draws, as a share of a full one."""
KEPT = 2
"""How many of those passes a fit takes its pairs from."""
PAIRS_PER_SOURCE = 5000


def observed(corpora: Path, default: Path, draw: Draw) -> tuple[Observed, float]:
    logging.disable(logging.WARNING)
    table, edges, config = table_of(draw, corpora)
    config |= {"model": {"defaults": str(default), "node_count": -draw.merge_bonus}}
    return observe(table, edges, config, round(PAIRS_PER_SOURCE * draw.weight), draw.seed), draw.weight


def searched(corpora: Path, without: set[str], default: Default, drawn: list[Draw]) -> list[tuple[Observed, float]]:
    wanted = [draw for draw in drawn if without.isdisjoint(draw.source.split("+"))]
    print(f"Searching {len(wanted):,} tables.", flush=True)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        write(default, path := Path(scratch, "default.json"))
        return list(pool.map(partial(observed, corpora, path), wanted))


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--seed", type=int, choices=range(5), default=0)
    parser.add_argument("--without", nargs="+", default=(), metavar="CORPUS")
    arguments = parser.parse_args()
    default, kept, first = untrained(), deque(maxlen=KEPT), arguments.seed * (len(SCALES) + 1)
    search = partial(searched, arguments.corpora, set(arguments.without))
    for number, scale in enumerate(SCALES, first):
        kept.append(search(default, draws(number, scale)))
        default = fit(chain(*kept), arguments.seed)
    plain = search(default, plain_draws(first + len(SCALES)))
    write(fit(chain(*kept, plain), arguments.seed, default), arguments.out)


if __name__ == "__main__":
    main()
