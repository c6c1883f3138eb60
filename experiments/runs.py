"""Training, resolving and scoring labelled frames, in this process."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from coref_spark.columns.column import Mentions
from coref_spark.columns.mentions import understand
from coref_spark.engines.dataset import Dataset
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import count_corpus
from coref_spark.kernels.hashing import hash_strings
from coref_spark.metrics import evaluate_labels
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.loop import Round, Rounds
from coref_spark.rounds.rows import Subtrees, without_rivals
from coref_spark.rounds.selection import cut_at_count, cut_at_threshold, select_entities
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.loading import settings_from
from coref_spark.workflows.resolve import Request, resolve
from coref_spark.workflows.train import train_model

ENGINE = LocalEngine()


@dataclass(frozen=True)
class Result:
    assignments: pd.DataFrame
    tree: pd.DataFrame
    rounds: list[Round]


def train(rows: pd.DataFrame, settings: Settings, seed: int = 0) -> Model:
    return train_model(ENGINE, _mentions(rows, settings), settings, "partial", seed)


def resolved(rows: pd.DataFrame, request: Request) -> Result:
    """What `coref-spark resolve` gives, without sight of the labels."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        resolve(ENGINE, _mentions(rows.drop(columns="entity_id"), request.settings), request, str(out))
        rounds = json.loads((out / "manifest.json").read_text())["rounds"]
        return Result(pd.read_parquet(out / "assignments"), pd.read_parquet(out / "tree"), rounds)


def scores(predicted: pd.DataFrame, gold: pd.DataFrame) -> dict[str, float]:
    return evaluate_labels(*(_table(rows[["mention_id", "entity_id"]]) for rows in (predicted, gold)))


class Chains:
    """One corpus under one model's features and weights, for chains that are watched as they go."""

    def __init__(self, rows: pd.DataFrame, model: Model) -> None:
        mentions = _mentions(rows.drop(columns="entity_id"), model.settings)
        layout = lay_out(mentions.columns, model.settings.features)
        rows_prepared = prepare(mentions.rows, reader := Reader(layout, model.settings.input)).cache()
        statistics = count_corpus(rows_prepared, reader, mentions.count)
        self._rows, self._statistics = rows_prepared, ENGINE.share(statistics)
        self.job = Job(layout, model.settings, model.weights, mentions.count, 0, network=model.network)
        self.keys = pd.Index(hash_strings(pa.array(rows.mention_id)))
        self.gold = pd.DataFrame({"mention_id": self.keys, "entity_id": rows.entity_id.to_numpy()})

    def rounds(self, seed: int, **tables: dict) -> Iterator[tuple[Dataset, Round]]:
        """The forest after each round, without end."""
        rounds = Rounds(ENGINE, job := replace(self.job, settings=settings_from(tables, self.job.settings), seed=seed))
        forest = rounds.first(make_leaves(job, self._rows, self._statistics))
        while True:
            yield forest.rows(), rounds.history[-1]
            forest = rounds.again(forest)

    def nodes(self, forest: Dataset, true_count: bool = True) -> pd.DataFrame:
        """The tree, cut by the thesis's queue alone: where the root has too many children, none are merged."""
        count = self.gold.entity_id.nunique()
        cut = cut_at_count(forest, forest.count(), count) if true_count else cut_at_threshold(self.job)
        return select_entities(self.job, without_rivals(forest), cut).collect().to_pandas(types_mapper=pd.ArrowDtype)

    def measure(self, nodes: pd.DataFrame) -> dict[str, float]:
        leaves, inner = nodes[nodes["size"] == 1], nodes["size"][nodes["size"] > 1]
        found = scores(pd.DataFrame({"mention_id": leaves.key, "entity_id": leaves.entity}), self.gold)
        return found | {"nodes": len(inner), "leaf_depth": inner.sum() + len(leaves)}

    def last_state(self, seed: int, **model: float) -> dict[str, float]:
        return self.measure(self.nodes(next(self.rounds(seed, model=model))[0]))

    @cached_property
    def grams(self) -> list[tuple[float, np.ndarray]]:
        """For each field, its weight on an edge, and the dot products of the mentions' bags."""
        table, layout = make_leaves(self.job, self._rows, self._statistics).collect(), self.job.layout
        parts, order = Subtrees.read(table, len(layout)).parts, pd.Index(table["id"].to_numpy()).get_indexer(self.keys)
        columns = np.unique(parts.tokens["id"], return_inverse=True)[1]
        bags, found = sparse.csr_array((parts.tokens["weight"].astype(float), columns, parts.token_starts)), []
        for number, field in enumerate(layout.evidence, 1):
            own = bags[order * len(layout) + number]
            found.append((self.job.weights[f"field:{field.name}"]["edge"], (own @ own.T).toarray()))
        return found


def _table(rows: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(rows, preserve_index=False)


def _mentions(rows: pd.DataFrame, settings: Settings) -> Mentions:
    return understand(ENGINE.distribute(_table(rows)), settings.input, labels="entity_id" in rows)
