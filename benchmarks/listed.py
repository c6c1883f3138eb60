"""The corpora of a list, each run with no labels and scored by the measure of its job."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import coref_spark as cs
from benchmarks.corpora import corpora_parser


class Listed(NamedTuple):
    name: str
    folder: Path
    job: str
    """`text`, `table`, `one-to-one` or `reference`."""

    @property
    def kind(self) -> str:
        return self.job if self.job in ("text", "table") else "links"

    @property
    def gold(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "test_gold.parquet")

    def run(self, **options: Any) -> cs.Run:
        """Of two tables, the one with duplicates is on the left, or else the larger."""
        if self.kind != "links":
            return cs.resolve(self.folder / "test.parquet", **options)
        rows = pd.read_parquet(self.folder / "test.parquet")
        repeats = self.gold.groupby("source").entity_id.agg(lambda ids: (ids.duplicated().sum(), len(ids)))
        sides = repeats.sort_values(ascending=False).index
        left, right = (rows[rows.source == side].drop(columns="source").dropna(axis=1, how="all") for side in sides)
        return cs.link(left, right, one_to_one=self.job == "one-to-one", reference=self.job == "reference", **options)

    def f1(self, run: cs.Run) -> float:
        """By B³ for text, by pairs for a table, and by links for two tables."""
        gold = self.gold
        if self.kind != "links":
            scores = cs.evaluate(run, gold[["mention_id", "entity_id"]], labels="complete")
            return scores["b3_f1" if self.job == "text" else "pairwise_f1"]
        true = gold.groupby(["entity_id", "source"]).size().unstack(fill_value=0).prod(axis=1).sum()
        entity, links = gold.set_index("mention_id").entity_id, run.links
        return 2 * (links.left_id.map(entity) == links.right_id.map(entity)).sum() / (true + len(links))


def list_parser(description: str | None) -> argparse.ArgumentParser:
    parser = corpora_parser(description)
    parser.add_argument("--role", default="unseen", help="which corpora of suite.csv, in the folder of the corpora")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these corpora, whatever their role")
    return parser


def listed(arguments: argparse.Namespace) -> list[Listed]:
    rows = pd.read_csv(arguments.corpora / "suite.csv")
    rows = rows[rows.name.isin(arguments.only) if arguments.only else rows.role == arguments.role]
    return [Listed(row.name, arguments.corpora / row.folder, row.job) for row in rows.itertuples()]
