"""The review as a file, a dialogue and a function, and what `update --learn` makes of the answers."""

import io
from functools import partial

import pandas as pd
import pyarrow as pa
import pytest

import coref_spark as cs
from coref_spark.cli import main
from coref_spark.constraints.followers import SHARED_WEIGHT, followers
from coref_spark.constraints.pairs import understand_constraints
from coref_spark.engines.local.engine import LocalEngine
from tests.commands import EXAMPLE, entity_of, rows_of
from tests.inspecting import resolved, run_command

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


def test_a_judge_that_fails_loses_no_answer(example_run, tmp_path):
    replies = iter([True, None, "Different", "maybe"])
    with pytest.raises(cs.InputError, match="The judge returned 'maybe'"):
        cs.review(example_run, judge=lambda *_: next(replies), count=5, out=tmp_path / "pairs.csv")
    assert list(pd.read_csv(tmp_path / "pairs.csv").relation.fillna("")) == ["same", "", "different", "", ""]


def test_the_groups_of_a_pair_follow_it_but_not_those_of_any_two_mentions(example_run):
    pairs, stored = cs.review(example_run, judge=gold), cs.load(example_run)._stored()
    pair = pairs[(pairs.mentions_like_left > 1) & (pairs.mentions_like_right > 1)][:1]

    def implied(rows):
        given = understand_constraints(
            LocalEngine().distribute(pa.Table.from_pandas(rows[["left", "right", "relation"]]))
        )
        return followers(stored, given).table.to_pandas()

    (row,), found = pair.itertuples(), implied(pair)
    assert dict(found.right.value_counts() + 1) == {
        row.left: row.mentions_like_left,
        row.right: row.mentions_like_right,
    }
    assert list(found.groupby("right").weight.sum()) == pytest.approx([SHARED_WEIGHT] * 2)
    assert implied(pair.assign(left=found.left[found.right == row.left].iloc[0])).empty


def test_learning_mends_the_run_keeps_ids_and_saves_the_model(example_run, tmp_path):
    answers, model = cs.review(example_run, judge=gold, count=40), tmp_path / "model.json"
    run = cs.update(example_run, constraints=answers, learn=True, save_model=model)
    before, after = entity_of(example_run), run.assignments.set_index("mention_id").entity_id
    assert cs.evaluate(run, EXAMPLE)["b3_f1"] > cs.evaluate(example_run, EXAMPLE)["b3_f1"]
    assert list(answers.left.map(after) == answers.right.map(after)) == list(answers.relation == "same")
    assert (after == after.index.map(before)).mean() > 0.8
    saved, first = cs.Model.load(model).as_json(), cs.load(example_run).manifest["model"]
    learned = [[own["weights"], own["network"]] for own in (saved, run.manifest["model"], first)]
    assert learned[0] == learned[1] != learned[2]
    assert cs.Model.load(model).training["labelled_pairs"] == 40
