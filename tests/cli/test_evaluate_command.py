import json

import pyarrow as pa
import pytest

from coref_spark.cli import main
from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.input import InputSettings
from coref_spark.store import open_draft


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(gold, *options, ids=("007", "7", "8")):
        with open_draft(str(tmp_path / "run"), {}, overwrite=False) as draft:
            assignments = pa.table({"mention_id": ids, "entity_id": ["e"] * len(ids)})
            LocalEngine().distribute(assignments).write(draft.table("assignments"))
            draft.finish({})
        (tmp_path / "gold.csv").write_text(gold)
        status = main(["evaluate", str(tmp_path / "run"), "--gold", str(tmp_path / "gold.csv"), *options])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(("labels", "precision"), [("partial", 1), ("complete", 2 / 3)])
def test_json_in_both_senses_of_labels(evaluate, labels, precision):
    status, out, _ = evaluate(
        "Mention ID;who\n007;a\n7;a\n8;\n", "--json", "--labels", labels, "--column", "entity_id=who"
    )
    assert (status, json.loads(out)["b3_precision"]) == (0, pytest.approx(precision))


def test_the_table_for_people(evaluate):
    _, out, _ = evaluate("mention_id,entity_id\n007,a\n7,a\n8,b\n")
    assert "Pairwise 0.3333 1.0000 0.5000" in " ".join(out.split())


def test_labels_are_read_as_train_reads_them(evaluate):
    _, out, _ = evaluate("mention_id,entity_id\n007,a\n7,a \n8,NA\n", "--json")
    assert (json.loads(out)["labelled_mentions"], json.loads(out)["true_entities"]) == (2, 1)


def test_labels_of_mentions_that_are_gone_are_left_out_with_a_warning(evaluate):
    status, out, err = evaluate("mention_id,entity_id\n007,a\n7,a\n8,a\ngone,a\nunlabelled,\n", "--json")
    assert (status, json.loads(out)["b3_f1"], json.loads(out)["labelled_mentions"]) == (0, 1, 3)
    assert '1 of the 4 labelled mentions is not in the run, such as mention_id "gone"' in err


def test_an_input_without_ids_is_its_own_gold(evaluate, tmp_path):
    gold = "name,entity_id\nLi,a\nLi,a\nWu,b\n"
    (tmp_path / "input.csv").write_text(gold)
    ids = read_mentions(LocalEngine(), str(tmp_path / "input.csv"), InputSettings()).rows.collect()["mention_id"]
    _, out, _ = evaluate(gold, "--json", ids=ids.to_pylist())
    assert json.loads(out)["pairwise_f1"] == 0.5


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("mention_id,label\n7,a\n", "--column entity_id=HEADER"),
        ("id,entity_id\n7,a\n", "--column mention_id=HEADER"),
        ("mention_id,entity_id\n9,a\n", 'not in the run, such as mention_id "9"'),
    ],
)
def test_unusable_gold_exits_with_2(evaluate, gold, message):
    status, out, err = evaluate(gold)
    assert (status, out) == (2, "")
    assert "gold.csv" in err
    assert message in err
