"""Training from the command line."""

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from benchmarks.synthetic import write_mentions
from coref_spark.engines.local import engine as local
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.learning.tuning import best_in
from coref_spark.metrics import evaluate_labels
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run
from coref_spark.views.report.weights import describe_weights
from tests.support.commands import EXAMPLE
from tests.support.resolving import run, status_of

QUICK = "[train]\nsearch_steps = 0\n"


def badged(path, seed):
    """Synthetic mentions with a column that mostly gives the entity away, and one that says nothing."""
    write_mentions(path, 1500, "one-name", seed)
    table = pq.read_table(path)
    labels = table["entity_id"].to_pylist()
    badges = [f"badge{label}" if row % 5 else f"lost{row}" for row, label in enumerate(labels)]
    return table.append_column("badge", pa.array(badges)).append_column(
        "desk", pa.array(f"d{row % 7}" for row in range(1500))
    )


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    return [badged(tmp_path_factory.mktemp("synthetic") / "mentions.parquet", seed) for seed in (1, 2)]


def score(table, folder, *options):
    return evaluate_labels(pq.read_table(run("resolve", table, folder, *options) / "assignments"), table)["b3_f1"]


def worth(run, column):
    """How much more a merge gains if the column agrees than if it does not."""
    fields = describe_weights(StoredRun.open(LocalEngine(), open_run(str(run))).job())["fields"]
    return next(alike - unlike for name, alike, unlike in fields if name == column)


@pytest.mark.parametrize("objective", ["pairwise", "b3"])
def test_training_finds_the_telling_column_and_helps(corpora, objective, tmp_path):
    model = run("train", corpora[0], tmp_path, settings=f'train.objective = "{objective}"')
    applied = run("resolve", corpora[1], tmp_path, "--model", model)
    assert worth(applied, "badge") > 3 * worth(applied, "desk")
    assert score(corpora[1], tmp_path, "--model", model) > score(corpora[1], tmp_path) + 0.02


@pytest.mark.parametrize("labels", ["partial", "complete"])
def test_twenty_labelled_entities_help(corpora, labels, tmp_path):
    truth = corpora[0]["entity_id"].to_pylist()
    chosen = set(list(dict.fromkeys(truth))[5:25])
    few = (
        corpora[0]
        .drop_columns("entity_id")
        .append_column("entity_id", pa.array(x if x in chosen else None for x in truth))
    )
    model = run("train", few, tmp_path, "--labels", labels)
    assert score(corpora[1], tmp_path, "--model", model) > score(corpora[1], tmp_path)


def test_model_does_not_depend_on_order_or_batches(corpora, tmp_path, monkeypatch):
    expected = run("train", corpora[0], tmp_path).read_text()
    monkeypatch.setattr(local, "BATCH_BYTES", 50_000)
    assert run("train", corpora[0][::-1], tmp_path).read_text() == expected


def test_model_is_the_same_on_spark(spark, tmp_path):
    import coref_spark

    (tmp_path / "quick.toml").write_text(QUICK + "passes = 1\nrounds = 3\nfolds = 2\n[rounds]\nmost = 2")
    table = pa.csv.read_csv(EXAMPLE)
    frame = spark.createDataFrame(table.to_pandas()).repartition(3)
    here, there = (coref_spark.train(rows, config=tmp_path / "quick.toml") for rows in (table, frame))
    assert there.weights == here.weights
    assert there.training["b3_f1"] == here.training["b3_f1"]


def test_model_holds_no_name_or_label(tmp_path, capsys):
    text = run("train", EXAMPLE, tmp_path).read_text().lower()
    table = pa.csv.read_csv(EXAMPLE)
    assert not [
        word for column in ("name", "entity_id") for word in table[column].to_pylist() if f'"{word.lower()}"' in text
    ]
    assert "cross-validated on held-out names" in capsys.readouterr().out


def test_missing_field_is_a_warning(corpora, tmp_path, capsys):
    model = run("train", corpora[0], tmp_path, settings=QUICK)
    run("resolve", corpora[1].drop_columns("badge"), tmp_path, "--model", model)
    assert "lacks: badge" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "message"),
    [(None, "no entity_id column"), ([None] * 3, "is empty"), ("abc", "no two rows"), ("aaa", "second entity")],
)
def test_labels_that_teach_nothing_are_refused(labels, message, tmp_path, capsys):
    table = pa.table({"name": ["Ilse Varga", "I. Varga", "Tomas Reyes"]})
    table = table.append_column("entity_id", pa.array(list(labels), pa.string())) if labels else table
    status, out = status_of("train", table, tmp_path)
    assert (status, out.exists()) == (2, False)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("golden", [True, False])
def test_search_finds_the_peak_unless_it_gains_too_little(golden):
    def peaked(value):
        return 1 - 0.1 * abs(value - 0.7)

    assert best_in(peaked, 0.0, (0.0, 1.0), 14, golden, 0.0)[0] == pytest.approx(0.7, abs=0.01)
    assert best_in(peaked, 0.0, (0.0, 1.0), 14, golden, 0.2)[0] == 0.0
