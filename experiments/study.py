"""The options of a study, and the corpora and trained models that its experiments share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.loading import load_settings, settings_from
from experiments.runs import train

ERIC_ENTITIES = 57
SMALLEST_ENTITY = 6


@dataclass(frozen=True)
class Study:
    corpora: Path
    tools: Path
    out: Path
    seeds: int
    given_name: str
    sample: int
    training: int
    points: int
    config: str | None
    default_only: bool
    retrain: bool = False

    def settings(self, preset: str | None, **tables: dict) -> Settings:
        return settings_from(tables, load_settings(self.config, load_settings(preset)))

    def thesis(self, regulariser: str = "leaf_depth", **train: object) -> Settings:
        return self.settings(
            "thesis", model={"leaf_depth": 0, "tuned_size": 0}, train={"regulariser": regulariser} | train
        )

    def folds(self) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        return [read_split(folder) for folder in sorted((self.corpora / "john-smith").glob("fold-*"))]

    def wikilinks(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return read_split(self.corpora / "wikilinks")

    def small_corpora(self) -> dict[str, pd.DataFrame]:
        """John Smith, and the stand-in for the thesis's Eric corpus, each in a random order."""
        people = pd.concat(self.wikilinks())
        people = people[people.name.str.startswith(self.given_name)].assign(entity_type="PER")
        commonest = people.groupby("entity_id").size().nlargest(ERIC_ENTITIES).index
        found = {"John Smith": pd.concat(self.folds()[0]), self.given_name: people[people.entity_id.isin(commonest)]}
        return {name: rows.sort_values("mention_id").sample(frac=1, random_state=0) for name, rows in found.items()}

    def entity_sample(self) -> pd.DataFrame:
        """Whole entities of wikilinks' test part, large enough to have sub-entities."""
        rows = self.wikilinks()[1]
        return whole_groups(
            rows[rows.groupby("entity_id").name.transform("size") >= SMALLEST_ENTITY], "entity_id", self.sample
        )


@cache
def read_split(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test mentions, both labelled."""
    training, test, gold = (pd.read_parquet(folder / f"{part}.parquet") for part in ("train", "test", "test_gold"))
    return training, test.merge(gold, on="mention_id")


@cache
def half_trained(study: Study, corpus: str, regulariser: str) -> Model:
    """The thesis's system, trained on the first half of a small corpus."""
    rows = study.small_corpora()[corpus]
    return train(rows[: len(rows) // 2], study.thesis(regulariser))


@cache
def wikilinks_trained(study: Study, preset: str | None) -> Model:
    return train(whole_groups(study.wikilinks()[0], "doc_id", study.training), study.settings(preset))


def combined_rows(study: Study, name: str, others: Iterable[dict], default: Iterable[dict]) -> pd.DataFrame:
    """The rows of `others`, then of `default`. The former are stored, so that a new default need not measure them."""
    file = study.out / "experiments" / "results" / f"{name}.csv"
    if not (study.default_only and file.exists()):
        file.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(others).to_csv(file, index=False, float_format="%.6g")
    return pd.concat([pd.read_csv(file), pd.DataFrame(default)], ignore_index=True)


def whole_groups(rows: pd.DataFrame, column: str, mentions: int) -> pd.DataFrame:
    """Groups drawn at random, until they hold this many mentions."""
    sizes = rows.groupby(column).size().sample(frac=1, random_state=0)
    return rows[rows[column].isin(sizes.index[sizes.cumsum() - sizes < mentions])]
