"""Refit the default model on the training part of each corpus and on generated tables.

    python -m benchmarks.refit                    # rewrites coref_spark/default_model.json
    python -m benchmarks.refit --leave-out DIR    # also writes DIR/CORPUS.json, fitted without that corpus
    python -m benchmarks.refit --warm             # only the last two passes, from the present default

Each pass searches new tables under the weights so far, starting from none, and keeps the pairs of states that their
labels rank. The workers and the aggregator of `train` then fit a network to the pairs of the last passes. At the end
they fit several, each from another start.
"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.corpora import corpora_parser
from benchmarks.refit.noise import with_noise
from benchmarks.refit.pooling import pooled_pairs
from benchmarks.refit.tables import Draw, draws, table_of
from coref_spark.calibration.default import Default, Member, load_default
from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import TOKEN
from coref_spark.learning.aggregator import Aggregator
from coref_spark.learning.parameters import Parameters, sign_bounds
from coref_spark.learning.ranking import PAIRS
from coref_spark.learning.workers import as_shards
from coref_spark.scoring.features import END
from coref_spark.scoring.layers import BIAS, FIRST_INPUT, WIDTH
from coref_spark.scoring.model import readable_json
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import Feature, named
from coref_spark.settings.method import TrainSettings

SHIPPED = Path(__file__).parents[2] / "coref_spark" / "default_model.json"
SCALES = (0.1, 0.2, 0.35, 0.35, 0.5, 0.85, 0.85)
"""How many tables each pass draws, as a share of a full one."""
KEPT = 2
"""How many passes a fit takes its pairs from."""
PAIRS_PER_SOURCE, SHARDS, MEMBERS = 9000, 2, 3
FITTING = TrainSettings(rounds=10, shrinkage=0.01)
LEFT_OUT = (
    ("john-smith", "wikilinks", "ncbi-disease", "historical-50k", "abt-buy"),
    ("arnetminer", "slavic-news", "reverb", "chicago-childcare", "dblp-acm"),
    ("weps", "aida", "febrl3", "affiliations"),
    ("patentsview", "ecb-plus", "musicbrainz-20k", "amazon-google"),
)
"""Corpora are left out a few at a time, each with others that are unlike it."""
_FEATURES = b"features"


def observe(corpora: Path, default: Default, folder: Path, draw: Draw) -> None:
    """Write one table's pairs, with the names of their features."""
    most = round(PAIRS_PER_SOURCE * draw.weight)
    pairs, features = pooled_pairs(*table_of(draw, corpora), default, most, draw.seed, draw.merge_bonus)
    # A table of namesakes has far more pairs to a mention, and must not outvote the rest.
    weights = values(pairs["weight"])
    pairs = with_columns(pairs, PAIRS, weight=weights * draw.weight / np.sqrt(max(weights.sum(), 1)))
    pairs = pairs.replace_schema_metadata({_FEATURES: json.dumps(features)})
    with pa.ipc.new_file(folder / f"{draw.source.replace(':', '-')}.{draw.seed}.arrow", pairs.schema) as file:
        file.write_table(pairs)


def search(corpora: Path, default: Default, folder: Path, number: int, scale: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(observe, corpora, default, folder), draws(number, scale)))


class Observed(NamedTuple):
    """The pairs of many tables, over one list of features."""

    features: list[Feature]
    pairs: dict[Path, pa.Table]


def read(files: list[Path]) -> Observed:
    files = sorted(files)
    tables = [pa.ipc.open_file(pa.memory_map(str(file))).read_all() for file in files]
    own = [[Feature(*entry) for entry in json.loads(table.schema.metadata[_FEATURES])] for table in tables]
    features, pairs = sorted(set().union(*own)), {}
    numbers = {feature: number for number, feature in enumerate(features)}
    for seed, (file, table, listed) in enumerate(zip(files, tables, own, strict=True)):
        noisy = with_noise(table, listed, np.random.default_rng(seed))
        pairs[file] = _renumbered(noisy, [numbers[one] for one in listed])
    return Observed(features, pairs)


def fit(observed: Observed, without: tuple[str, ...] = (), members: int = MEMBERS) -> Default:
    """A corpus that is left out takes with it the tables that were made from it."""
    pairs = [table for file, table in observed.pairs.items() if file.name.split(".")[0].split("+")[-1] not in without]
    shards = as_shards(LocalEngine().holding(pairs, PAIRS))
    return replace(load_default(None), members=tuple(_member(observed.features, shards, n) for n in range(members)))


def _member(features: list[Feature], shards: Dataset, seed: int) -> Member:
    start = Parameters.of(features, {}, _untrained(seed))
    fitted = Aggregator(FITTING, start, sign_bounds(features, start), 1).fit(shards, start).whole
    network = fitted.network(features)
    assert network
    return Member(named(features, fitted.weights.round(4)), network)


def _renumbered(pairs: pa.Table, numbers: list[int]) -> pa.Table:
    starts, tokens = packed(pairs["features"], TOKEN)
    tokens = tokens.copy()
    tokens["id"] = np.array([*numbers, END])[tokens["id"]]
    shards = (values(pairs["order"]) >> 32) % SHARDS
    return with_columns(pairs, PAIRS, shard=shards, features=binaries(Packed(starts, tokens)))


def _untrained(seed: int) -> Network:
    """Only the biases and the upper layers differ from 0, which is enough to make the hidden units differ."""
    rng = np.random.default_rng(seed)
    matrix = rng.random((FIRST_INPUT + 1, WIDTH)) ** 3 * 0.4
    matrix[[BIAS, FIRST_INPUT]] = rng.normal(0, 0.5, (2, WIDTH))
    return Network((("structure", "link"),), matrix)


def write(default: Default, path: Path) -> None:
    members = [{"pooled": one.pooled, "network": one.network.as_json()} for one in default.members]
    path.write_text(readable_json({"weights": default.by_kind, "members": members}))


def write_left_out(observed: Observed, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for names in LEFT_OUT:
        default = fit(observed, names)
        for name in names:
            write(default, folder / f"{name}.json")


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--leave-out", type=Path, metavar="DIR")
    parser.add_argument("--warm", action="store_true", help="let the present default stand in for the first passes")
    arguments = parser.parse_args()
    default = load_default(None) if arguments.warm else replace(load_default(None), members=())
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(len(SCALES) - KEPT if arguments.warm else 0, len(SCALES)):
            search(arguments.corpora, default, Path(scratch, str(number)), number, SCALES[number])
            files = [file for back in range(KEPT) for file in Path(scratch).glob(f"{number - back}/*")]
            default = fit(observed := read(files), members=MEMBERS if number == len(SCALES) - 1 else 1)
            print(f"Pass {number + 1} of {len(SCALES)} is done.", flush=True)
        write(default, arguments.out)
        if arguments.leave_out:
            write_left_out(observed, arguments.leave_out)


if __name__ == "__main__":
    main()
