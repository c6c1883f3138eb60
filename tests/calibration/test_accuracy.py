"""The default model on generated tables that it was not fitted on: those of seeds above 10,000."""

from itertools import count, islice
from statistics import mean

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.synthetic import chunks
from coref_spark.metrics import evaluate_labels
from fitting.generators import FAMILIES
from tests.support.commands import rows_of
from tests.support.inspecting import linked
from tests.support.resolving import resolved

UNSEEN = 10_001
RECORDS = ("people", "firms", "vendors", "places", "products", "citations", "songs")
TEXT = ("news", "terms", "graph_nodes", "one_entity", "namesakes")


def unseen_tables(family):
    """The first two that are quick to resolve, yet have enough duplicates to measure."""
    tables = map(FAMILIES[family], count(UNSEEN))
    return list(islice((it for it in tables if 100 <= len(it) <= 600 and duplicates(it) >= 20), 2))


def duplicates(table):
    return len(table) - len(table["entity_id"].unique())


def b_cubed(table, entities):
    predicted = pa.table({"mention_id": table["mention_id"], "entity_id": entities})
    return evaluate_labels(predicted, table.select(["mention_id", "entity_id"]))["b3_f1"]


def model_score(table, folder):
    found = resolved(table.drop_columns("entity_id"), folder)
    return b_cubed(table, [found[mention] for mention in table["mention_id"].to_pylist()])


@pytest.mark.parametrize("family", RECORDS)
def test_records_lose_half_the_error_of_merging_nothing(family, tmp_path):
    tables = unseen_tables(family)
    unmerged = mean(b_cubed(table, table["mention_id"]) for table in tables)
    assert 1 - mean(model_score(table, tmp_path) for table in tables) <= (1 - unmerged) / 2


@pytest.mark.parametrize("family", TEXT)
def test_text_beats_grouping_by_name(family, tmp_path):
    tables = unseen_tables(family)
    by_name = mean(b_cubed(table, [name.lower() for name in table["name"].to_pylist()]) for table in tables)
    assert mean(model_score(table, tmp_path) for table in tables) > by_name


@pytest.mark.parametrize("family", ["people", "firms", "citations"])
def test_almost_nothing_merges_in_a_table_without_duplicates(family, tmp_path):
    table = next(it for it in map(FAMILIES[family], count(UNSEEN)) if 100 <= len(it) <= 1000 and not duplicates(it))
    assert len(set(resolved(table.drop_columns("entity_id"), tmp_path).values())) >= 0.97 * len(table)


def test_small_cases_of_every_kind_are_nearly_right(tmp_path):
    alone = UNSEEN + 1
    tables = [generate(alone) for family, generate in FAMILIES.items() if family.startswith("case:")]
    assert mean(model_score(table, tmp_path) for table in tables) >= 0.95


def test_a_crowded_name_parts_its_namesakes_and_leaves_one_entity_whole(tmp_path):
    crowd, famous = (pa.concat_tables(chunks(6_000, shape, UNSEEN)) for shape in ("one-name", "one-entity"))
    assert model_score(crowd, tmp_path) > b_cubed(crowd, crowd["mention_id"]) + 0.1
    assert model_score(famous, tmp_path) > 0.95


def test_an_idle_column_costs_next_to_nothing(tmp_path):
    table, rng = unseen_tables("people")[0], np.random.default_rng(0)
    idle = table.append_column("when", [rng.integers(0, 9000, len(table)).astype("datetime64[D]").astype(str)])
    assert model_score(idle, tmp_path) >= model_score(table, tmp_path) - 0.01


def test_a_rare_name_outweighs_one_unknown_column_in_a_small_link(tmp_path):
    left, right = {"1": "Ada Marguerite Quill", "2": "Bo Zyx"}, {"1": "Cy Warp", "2": "ADA MARGUERITE QUILL"}
    assert len(rows_of(linked(tmp_path, left, right, "--one-to-one"), "links")) == 1
