import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks import synthetic
from coref_spark.metrics import evaluate_labels


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(synthetic, "CHUNK_ROWS", 2_000)
    monkeypatch.setattr(synthetic, "VOCABULARY", 20_000)


def generate(*arguments):
    return pa.concat_tables(synthetic.chunks(*arguments))


def test_the_seed_decides_the_file(tmp_path):
    synthetic.write_mentions(tmp_path / "a.parquet", 4_500)
    table = pq.read_table(tmp_path / "a.parquet")
    assert len(table["mention_id"].unique()) == 4_500
    assert table == generate(4_500)
    assert table != generate(4_500, "zipf", 1)


def test_names_alone_both_merge_and_split_entities():
    table = generate(10_000)
    scores = evaluate_labels(pa.table({"mention_id": table["mention_id"], "entity_id": table["name"]}), table)
    assert 0.7 < scores["b3_precision"] < 0.95
    assert 0.2 < scores["b3_recall"] < 0.7
    assert all(row["name"] in row["context"] for row in table.to_pylist())


def test_the_skewed_shapes():
    crowd, celebrity = generate(3_000, "one-name"), generate(3_000, "one-entity")
    assert len(crowd["name"].unique()) == len(celebrity["entity_id"].unique()) == 1
    assert len(crowd["entity_id"].unique()) > 200
    assert len(celebrity["name"].unique()) > 5
