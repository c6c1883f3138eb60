import json
from itertools import combinations

import pandas as pd
import pytest

import coref_spark
from coref_spark.cli import main
from tests.support.commands import EXAMPLE, entity_of, rows_of
from tests.support.updating import PEOPLE, Runs, members_of
from tests.workflows.test_link import LEFT


def looked_up(capsys, run, *arguments):
    capsys.readouterr()
    assert main(["lookup", str(run), *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_context_chooses_between_namesakes(tmp_path, capsys):
    trades = {"c": "the cellist played Elgar with the Northern Sinfonia", "w": "a welder repaired trawlers in Tromsø"}
    rows = [{"mention_id": f"{t}{n}", "name": "Ada Okoro", "context": trades[t]} for t in trades for n in range(3)]
    ties = [(f"{t}0", f"{t}{n}", "same") for t in trades for n in (1, 2)]
    run = Runs(tmp_path).resolve([*rows, *PEOPLE[:40]], constraints=[*ties, ("c0", "w0", "different")])
    for trade, context in trades.items():
        best, *others = looked_up(capsys, run, "Ada Okoro", "--context", context)
        assert best | {"score": 0, "chance": 0} == {
            "entity_id": entity_of(run)[f"{trade}0"],
            "name": "Ada Okoro",
            "size": 3,
            "score": 0,
            "chance": 0,
            "joins": True,
            "details": f"context: {context}",
        }
        assert all(other["score"] < best["score"] for other in others)
        (only,) = looked_up(capsys, run, "Ada Okoro", "--context", context, "--top", "1")
        assert only | {"details": 0} == best | {"details": 0}


def test_an_unknown_name_finds_none(example_run, capsys):
    assert looked_up(capsys, example_run, "Xqzvy Wwkpt", "--context", PEOPLE[0]["context"]) == []
    assert looked_up(capsys, example_run, "???") == []


def test_the_score_is_the_one_that_a_merge_gets(tmp_path, capsys):
    runs = Runs(tmp_path)
    stored = {"mention_id": "a", "name": "Ottoline Farquhar", "context": "a cellist from Leeds", "city": "Leeds"}
    first = runs.resolve(
        [stored, *({"mention_id": row["mention_id"], "name": row["name"], "city": "York"} for row in PEOPLE[:30])]
    )
    (match,) = looked_up(capsys, first, stored["name"], "--context", stored["context"], "--cell", "city=Leeds")
    tree = rows_of(runs.update(first, [stored | {"mention_id": "b"}]), "tree")
    (joined,) = (row for row in tree if row["entity_id"] == match["entity_id"] and row["size"] == 2)
    assert match["score"] == pytest.approx(joined["score"], abs=1e-3)


def test_a_retired_id_is_followed_across_updates(tmp_path, example_run, capsys):
    runs, members = Runs(tmp_path), members_of(example_run)
    by_size = sorted(members, key=lambda entity: (len(members[entity]), entity))
    small, middle, large = by_size[0], by_size[len(by_size) * 2 // 3], by_size[-1]
    run, tied = example_run, set()
    for entity in (small, middle, large):
        tied |= members[entity]
        run = runs.update(run, constraints=[(min(tied), other, "same") for other in tied])
    assert [looked_up(capsys, run, "--id", entity) for entity in (small, middle, large)] == [{"entity_id": large}] * 3
    gone = runs.update(run, remove=sorted(members_of(run)[large]))
    assert looked_up(capsys, gone, "--id", small) == {"entity_id": None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id", "e123"], 'no entity has or had the id "e123"'),
        (["Wei Chen", "--cell", "entity_typ=person"], 'The nearest is "entity_type"'),
        ([" "], "no name"),
        (["Wei Chen", "--top", "0"], "--top is 0"),
    ],
)
def test_a_bad_question_is_refused(example_run, arguments, message, capsys):
    assert main(["lookup", str(example_run), *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_row_of_the_input_is_looked_up_with_its_ids_left_aside(example_run):
    row = pd.read_csv(EXAMPLE).iloc[0]
    found = coref_spark.lookup(example_run, row)
    assert len(found) and found.equals(coref_spark.lookup(example_run, dict(row.drop(["mention_id", "entity_id"]))))


def test_namesakes_are_told_apart_and_a_bare_name_joins_none(tmp_path, capsys):
    towns = ("Leeds", "Truro", "Ripon")
    rows = [{"mention_id": town, "name": "Ada Okoro", "town": town, "trade": "cellist"} for town in towns]
    rows += [{"mention_id": row["mention_id"], "name": row["name"], "town": "Ely"} for row in PEOPLE[:30]]
    run = Runs(tmp_path).resolve(rows, constraints=[(*pair, "different") for pair in combinations(towns, 2)])
    answers = looked_up(capsys, run, "Ada Okoro")
    assert sorted(answer["details"] for answer in answers) == sorted(f"town: {town}" for town in towns)
    assert not any(answer["joins"] for answer in answers) and sum(answer["chance"] for answer in answers) <= 1.001


def test_a_table_gets_the_answers_that_each_row_gets_alone(example_run, tmp_path, capsys):
    asked = pd.read_csv(EXAMPLE).iloc[[40, 3, 3, 200]][["name", "context"]].rename(columns={"name": "who"})
    found = coref_spark.lookup(example_run, asked, columns={"name": "who"}, top=3)
    assert set(found["row"]) == {0, 1, 2, 3}
    for row, answers in found.groupby("row"):
        alone = coref_spark.lookup(
            example_run, {"name": asked["who"].iloc[row], "context": asked["context"].iloc[row]}, top=3
        )
        assert answers[alone.columns].reset_index(drop=True).equals(alone)
    asked.to_csv(file := tmp_path / "asked.csv", index=False)
    options = ["--file", str(file), "--column", "name=who", "--top", "3"]
    assert main(["lookup", str(example_run), *options, "--out", str(tmp_path / "answers.csv")]) == 0
    assert sorted(pd.read_csv(tmp_path / "answers.csv")["score"]) == sorted(found["score"])
    assert len(looked_up(capsys, example_run, *options)) == len(found)
    assert coref_spark.lookup(example_run, asked[:0], columns={"name": "who"}).empty


def test_a_record_is_found_by_any_column():
    run = coref_spark.resolve(LEFT.drop(columns="source"), columns={"mention_id": "id"})
    found = coref_spark.lookup(run, {"e-mail": LEFT["e-mail"][7], "city": LEFT["city"][7]})
    assert found["name"][0] == LEFT["Name"][7]
