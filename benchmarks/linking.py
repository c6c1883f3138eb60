"""Link F1 on the corpora of two tables and against reference lists, and the cost of a long list.

    python -m benchmarks.linking accuracy [--corpora FOLDER] [--only NAME ...] [--trained | --defaults FILE]
    python -m benchmarks.linking cost [--rows 1000000]

A trained model learns from train.parquet, and is scored on the rows that have no label there. A reference list is made
from train.parquet, with an entity's commonest name and all its names as aliases, and test.parquet is linked to it.
The cost is that of synthetic people: a list of --rows, and a tenth as many mentions.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import coref_spark as cs
from benchmarks.corpora import corpora_parser
from benchmarks.synthetic import joined, spelled, zipf

TWO_TABLES, REFERENCES = ("dblp-acm", "abt-buy", "amazon-google"), ("aida", "ncbi-disease")
LISTED_SHARE, ALIASED_SHARE, SHORTENED_SHARE = 0.7, 0.2, 0.2
Pairs = set[tuple[str, str]]


def pairs_in(table: pd.DataFrame, left: str = "left_id", right: str = "right_id") -> Pairs:
    return set(zip(table[left], table[right], strict=True))


def described(found: Pairs, true: Pairs) -> str:
    hits = len(found & true)
    precision, recall, f1 = hits / max(1, len(found)), hits / len(true), 2 * hits / (len(found) + len(true))
    return f"precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}"


def split(rows: pd.DataFrame) -> list[pd.DataFrame]:
    return [table.drop(columns="source").dropna(axis=1, how="all") for _, table in rows.groupby("source")]


def two_tables(folder: Path, trained: bool, config: dict) -> str:
    test, train, gold = (pd.read_parquet(folder / f"{part}.parquet") for part in ("test", "train", "test_gold"))
    model = cs.train(*split(train), labels="complete", one_to_one=True, config=config) if trained else None
    found = pairs_in(cs.link(*split(test), one_to_one=True, model=model, config=config).links)
    left, right = split(gold)
    true = pairs_in(left.merge(right, on="entity_id"), "mention_id_x", "mention_id_y")
    seen = set(train.dropna(subset="entity_id")["mention_id"]) if trained else set()
    return described(*({pair for pair in pairs if seen.isdisjoint(pair)} for pairs in (found, true)))


def reference_list(labelled: pd.DataFrame) -> pd.DataFrame:
    uses = labelled.groupby(["entity_id", "name"]).size().sort_values(ascending=False, kind="stable").reset_index()
    listed = uses.groupby("entity_id")["name"].agg(name="first", aliases=list)
    return listed.rename_axis("mention_id").reset_index()


def reference(folder: Path, config: dict) -> str:
    test, train, gold = (pd.read_parquet(folder / f"{part}.parquet") for part in ("test", "train", "test_gold"))
    listed = reference_list(train)
    true = pairs_in(gold[gold["entity_id"].isin(listed["mention_id"])], "mention_id", "entity_id")
    return described(pairs_in(cs.link(test, listed, reference=True, config=config).links), true)


def people(rng: np.random.Generator, count: int) -> pa.Table:
    given, family = spelled(zipf(rng, count, 5_000), 2, 1), spelled(zipf(rng, count, 500_000, 100), 3, 2)
    given, family, other = pc.utf8_title(given), pc.utf8_title(family), pc.utf8_title(given[::-1])
    columns = {
        "mention_id": pa.array(np.arange(count)).cast(pa.string()),
        "name": joined(given, family),
        "aliases": pc.if_else(rng.random(count) < ALIASED_SHARE, joined(other, family), None),
        "town": pc.utf8_title(spelled(zipf(rng, count, 20_000), 3, 3)),
        "born": pa.array(rng.integers(-15_000, 12_000, count).astype("datetime64[D]")),
    }
    return pa.table(columns)


def cost(rows: int) -> str:
    rng, count = np.random.default_rng(0), rows // 10
    everyone = people(rng, int(rows / LISTED_SHARE))
    listed, meant = everyone.slice(0, rows), everyone.take(rng.integers(0, len(everyone), count)).to_pandas()
    names = meant["aliases"].fillna(meant["name"])
    names = names.mask(rng.random(count) < SHORTENED_SHARE, names.str.replace(r"^(.)\S*", r"\1.", regex=True))
    mentions = meant.assign(mention_id=[f"m{n}" for n in range(count)], name=names, aliases=None)
    true = {pair for pair in zip(mentions["mention_id"], meant["mention_id"], strict=True) if int(pair[1]) < rows}
    mentions = pa.Table.from_pandas(mentions, listed.schema)
    cs.link(mentions.slice(0, 300), listed.slice(0, 3000), reference=True)  # loads the kernels
    started = time.process_time()
    links = cs.link(mentions.drop_columns("aliases"), listed, reference=True).links
    linking = time.process_time() - started
    cs.resolve(pa.concat_tables([mentions, listed]))
    resolving = time.process_time() - started - linking
    quality = described(pairs_in(links.to_pandas()), true)
    return f"{count:,} against {rows:,}: link {linking:.1f} CPU s ({quality}), resolve {resolving:.1f} CPU s"


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("measure", choices=("accuracy", "cost"))
    parser.add_argument("--only", nargs="+", choices=TWO_TABLES + REFERENCES, default=TWO_TABLES + REFERENCES)
    parser.add_argument("--trained", action="store_true", help="train on each corpus of two tables")
    parser.add_argument("--defaults", help="another default model, from `python -m fitting`")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the reference list, for cost")
    arguments = parser.parse_args()
    if arguments.measure == "cost":
        print(cost(arguments.rows))
        return
    for name in arguments.only:
        config = {"model": {"defaults": arguments.defaults}} if arguments.defaults else {}
        if name in TWO_TABLES:
            folder = arguments.corpora / "records" / name
            print(f"{name:15}{two_tables(folder, arguments.trained, config)}", flush=True)
        elif not arguments.trained:
            print(f"{name:15}{reference(arguments.corpora / name, config)}", flush=True)


if __name__ == "__main__":
    main()
