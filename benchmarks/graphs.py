"""What edges add: B³ F1 without them and with them, on generated graphs and on real co-authors. Prints Markdown.

    python -m benchmarks.graphs [--seeds 5] [--only network arnetminer] [--part train]

A corpus gets a node for each co-author of each row, and an edge between a row and its co-authors and between rows of
one document. Both runs have the same nodes, and only the corpus's own rows are scored.
"""

import argparse
from collections.abc import Iterator
from statistics import mean

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import coref_spark
from benchmarks.corpora import corpora_parser
from coref_spark.kernels.hashing import hash_strings
from coref_spark.metrics import evaluate_labels
from fitting.generators.graphs import GRAPHS
from fitting.variations import with_coauthors

CORPORA = ("arnetminer", "patentsview")
FIRST_SEED = 1000
"""The weights of the edges were fitted on lower seeds."""


def b3_f1(nodes: pa.Table, edges: pa.Table | None, gold: pa.Table, scored: pa.ChunkedArray) -> float:
    assignments = coref_spark.resolve(nodes, edges=edges).assignments
    assignments = assignments.filter(pc.is_in(assignments["mention_id"], scored.cast(assignments["mention_id"].type)))
    return evaluate_labels(assignments, gold.select(["mention_id", "entity_id"]).drop_null(), "complete")["b3_f1"]


def cases(arguments: argparse.Namespace, name: str) -> Iterator[tuple[pa.Table, pa.Table, pa.Table, pa.ChunkedArray]]:
    if name in GRAPHS:
        for nodes, edges in map(GRAPHS[name], range(FIRST_SEED, FIRST_SEED + arguments.seeds)):
            yield nodes, edges, nodes, nodes["mention_id"]
        return
    rows = pq.read_table(arguments.corpora / name / f"{arguments.part}.parquet")
    gold = rows if arguments.part == "train" else pq.read_table(arguments.corpora / name / "test_gold.parquet")
    rows = rows.filter(hash_strings(pc.replace_substring_regex(rows["name"], ".* ", "")) % arguments.one_in == 0)
    gold = gold.filter(pc.is_in(gold["mention_id"], rows["mention_id"]))
    yield *with_coauthors(rows), gold, rows["mention_id"]


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=(*GRAPHS, *CORPORA), metavar="NAME")
    parser.add_argument("--part", choices=("train", "test"), default="test", help="tune on train; report on test")
    parser.add_argument("--seeds", type=int, default=5, help="how many graphs of each family")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="of a corpus, take every Nth surname")
    arguments = parser.parse_args()
    print("| Input | Without edges | With edges | Error removed | Least gain |\n|---|---|---|---|---|")
    for name in arguments.only:
        scores = [
            [b3_f1(nodes, given, *truth) for given in (None, edges)] for nodes, edges, *truth in cases(arguments, name)
        ]
        (before, after), least = map(mean, zip(*scores, strict=True)), min(new - old for old, new in scores)
        print(
            f"| {name} | {before:.3f} | {after:.3f} | {(after - before) / (1 - before):.0%} | {least:+.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
