"""The review as a file, a dialogue and a function, and what `update --learn` makes of the answers."""

import io
from functools import partial

import pandas as pd
import pytest

import coref_spark as cs
from coref_spark.cli import main
from coref_spark.learning.lessons import COLUMN_ANSWERS
from tests.support.commands import EXAMPLE, entity_of, rows_of
from tests.support.inspecting import resolved, run_command
from tests.support.resolving import partition

TRUTH = pd.read_csv(EXAMPLE, dtype=str).set_index("mention_id").entity_id
FORMATS = {
    "csv": (pd.read_csv, pd.DataFrame.to_csv),
    "xlsx": (partial(pd.read_excel, engine="openpyxl"), pd.DataFrame.to_excel),
}


def gold(left, right):
    return TRUTH[left["mention_id"]] == TRUTH[right["mention_id"]]


def pairs_in(table):
    return {frozenset(pair) for pair in zip(table.left, table.right, strict=True)}


@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_that_is_partly_filled_in_is_applied_and_not_asked_again(example_run, tmp_path, extension):
    (read, write), file = FORMATS[extension], tmp_path / f"pairs.{extension}"
    run_command("review", example_run, "--out", file, "--count", 12)
    pairs = read(file, dtype=str)
    assert list(pairs.columns[:5]) == ["left", "right", "relation", "left_name", "right_name"]
    assert len(pairs) == 12 and pairs.relation.isna().all() and "left_entity_id" not in pairs
    pairs.loc[:3, "relation"] = ["same", "different", " Same", "different"]
    write(pairs, file, index=False)
    assert main(["review", str(example_run), "--out", str(file), "--count", "12"]) == 2
    run_command("update", example_run, "--constraints", file, "--out", tmp_path / "new")
    assert pairs_in(pd.DataFrame(rows_of(tmp_path / "new", "constraints"))) == pairs_in(pairs[:4])
    assert not pairs_in(cs.review(tmp_path / "new")) & pairs_in(pairs[:4])


def test_an_id_like_a_formula_comes_back_from_a_csv_file(tmp_path):
    run = resolved(tmp_path, [{"mention_id": id_, "name": "Ada Quill"} for id_ in ("=a", "@b")])
    cs.review(run, judge=lambda *_: False, out=tmp_path / "pairs.csv")
    assert "'=a" in (tmp_path / "pairs.csv").read_text()
    assert len(cs.update(run, constraints=tmp_path / "pairs.csv").entities) == 2


def test_no_answers_contradict_those_of_earlier_batches(example_run):
    run = cs.update(example_run, constraints=cs.review(example_run, judge=lambda *_: "different", count=30))
    answers = cs.review(run, judge=lambda *_: True, count=200)
    assert cs.update(run, constraints=answers).manifest["counts"]["constraints"] == 30 + len(answers)


def test_the_first_batch_holds_more_errors_than_its_share(example_run):
    answers, entity = cs.review(example_run, judge=gold, count=200), entity_of(example_run)
    wrong = (answers.left.map(entity) == answers.right.map(entity)) != (answers.relation == "same")
    assert wrong[:50].mean() > 2 * wrong[50:].mean()


def test_a_dialogue_keeps_each_answer_and_goes_on_from_there(example_run, tmp_path, monkeypatch, capsys):
    replies = iter(["y", "what", "s", "NO"])

    def reply(_):
        if (typed := next(replies, None)) is None:
            raise MemoryError
        return typed

    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("builtins.input", reply)
        assert main(["review", str(example_run)]) == 1
    first = pd.read_csv("run-answers.csv")
    assert list(first.relation) == ["same", "different"] and f"({first.left[0]})" in capsys.readouterr().out
    monkeypatch.setattr("sys.stdin", io.StringIO("n\nn\nq\n"))
    run_command("review", example_run)
    assert len(pairs_in(both := pd.read_csv("run-answers.csv"))) == 4 and both[:2].equals(first)
    assert main(["review", str(example_run)]) == 2 and "no terminal" in capsys.readouterr().err


def test_a_judge_can_stop_and_a_file_of_answers_grows(example_run, tmp_path):
    def judge(left, right):
        assert left["mention_id"] in str(left) and right["name"] in str(right)
        return next(replies)

    for count in (2, 4):
        replies = iter([False, None, False])
        answers = cs.review(example_run, judge=judge, answers=tmp_path / "answers.csv")
        assert len(pairs_in(answers)) == count and pairs_in(answers) == pairs_in(pd.read_csv(tmp_path / "answers.csv"))
    with pytest.raises(cs.InputError, match="Give a judge"):
        cs.review(example_run, answers=tmp_path / "answers.csv")


def test_a_judge_that_fails_loses_no_answer(example_run, tmp_path):
    replies = iter([True, None, "Different", "maybe"])
    with pytest.raises(cs.InputError, match="The judge returned 'maybe'"):
        cs.review(example_run, judge=lambda *_: next(replies), count=5, out=tmp_path / "pairs.csv")
    assert list(pd.read_csv(tmp_path / "pairs.csv").relation.fillna("")) == ["same", "", "different", "", ""]


def groups(run):
    return partition(entity_of(run.path))


def test_the_first_questions_lie_on_both_sides_of_the_cut_and_near_it(example_run):
    asked, pairs = cs.review(example_run, count=8), cs.export(example_run, pairs=True)
    probabilities = asked.merge(pairs, left_on=["left", "right"], right_on=["left_id", "right_id"]).probability
    assert len(probabilities) == 8 and 0.3 < probabilities[0] < 0.7 and 2 <= (probabilities > 0.5).sum() <= 6


def test_under_a_rule_any_answers_can_be_applied():
    run = cs.resolve(EXAMPLE, rules={"doc_id": "distinct"})
    answers = cs.review(run, judge=lambda *_: True, count=200)
    assert cs.update(run, constraints=answers).manifest["counts"]["constraints"] == len(answers) > 20


def test_learning_mends_the_run_keeps_ids_and_saves_the_model(example_run, tmp_path):
    answers, model = cs.review(example_run, judge=gold, count=COLUMN_ANSWERS), tmp_path / "model.json"
    run = cs.update(example_run, constraints=answers, learn=True, save_model=model)
    before, after = entity_of(example_run), run.assignments.set_index("mention_id").entity_id
    assert cs.evaluate(run, EXAMPLE)["b3_f1"] > cs.evaluate(example_run, EXAMPLE)["b3_f1"]
    assert list(answers.left.map(after) == answers.right.map(after)) == list(answers.relation == "same")
    assert (after == after.index.map(before)).mean() > 0.8
    saved, first = cs.Model.load(model).as_json(), cs.load(example_run).manifest["model"]
    learned = [[own["weights"], own["network"]] for own in (saved, run.manifest["model"], first)]
    assert learned[0] == learned[1] != learned[2]
    assert run.manifest["lesson"]["answers"] == run.manifest["counts"]["constraints"] == COLUMN_ANSWERS


@pytest.mark.parametrize("is_trained", [False, True])
def test_answers_move_a_misplaced_cut_for_good_and_withdrawing_them_undoes_all(example_run, is_trained):
    model = cs.load(example_run)._stored().model if is_trained else None
    run = cs.resolve(EXAMPLE, model=model, config={"model": {"node_count": 3.0}})
    answers = cs.review(run, judge=gold, count=20)
    taught = cs.update(run, constraints=answers, learn=True)
    assert taught.manifest["lesson"]["shift"] > 1 and not taught.manifest["lesson"]["scales"]
    refreshed = cs.update(taught, remove=["m293"], config={"update": {"refresh_after": 0}}).manifest
    assert refreshed["lesson"]["shift"] == pytest.approx(taught.manifest["lesson"]["shift"], abs=0.3)
    assert refreshed["default_model"] != is_trained
    with pytest.warns(cs.CorefWarning, match="Nothing is learned"):
        undone = cs.update(taught, constraints=answers.assign(relation="withdraw"))
    assert groups(undone) == groups(run) and undone.manifest["model"]["weights"] == run.manifest["model"]["weights"]


def test_an_answer_that_the_evidence_denies_holds_for_its_two_rows_alone(example_run):
    rows = cs.load(example_run).rows
    one, other = (rows.mention_id[rows.entity_name == name] for name in ("Ingrid Sørensen", "Harwick Rovers"))
    wrong = pd.DataFrame({"left": one.iloc[:1].array, "right": other.iloc[:1].array, "relation": "same"})
    answers = pd.concat([cs.review(example_run, judge=gold, count=5), wrong])
    run = cs.update(example_run, constraints=answers, learn=True)
    entity = entity_of(run.path)
    assert entity[one.iloc[0]] == entity[other.iloc[0]] and entity[one.iloc[1]] != entity[other.iloc[1]]


@pytest.mark.parametrize("is_borne_out", [True, False])
def test_hundreds_of_answers_fine_tune_the_network_if_held_out_ones_bear_it_out(example_run, monkeypatch, is_borne_out):
    monkeypatch.setattr("coref_spark.workflows.answers.NETWORK_ANSWERS", 40)
    monkeypatch.setattr("coref_spark.workflows.train.is_borne_out", lambda *_: is_borne_out)
    run = cs.update(example_run, constraints=cs.review(example_run, judge=gold, count=40), learn=True).manifest
    assert (run["model"]["network"] != cs.load(example_run).manifest["model"]["network"]) == is_borne_out
    assert run["default_model"] and run["lesson"]["answers"] == 40 and not run["lesson"]["scales"]
    assert not is_borne_out or run["lesson"]["shift"] == 0
