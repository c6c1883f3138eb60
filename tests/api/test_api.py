"""The Python API: the commands' results, in the caller's kind of DataFrame."""

import gc
import json
import os
import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import coref_spark as cs
from coref_spark.cli import main
from tests.support.commands import EXAMPLE, ROOT, python, result

PEOPLE = pyarrow.csv.read_csv(EXAMPLE)
KINDS = {pd.DataFrame: pa.Table.to_pandas, pl.DataFrame: pl.from_arrow, pa.Table: lambda table: table}
SCRIPT = "<script>alert(1)</script>"


def as_rows(frame):
    return pa.table(frame).to_pylist()


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_the_command_s_result_in_its_own_kind_and_order(kind, example_run, capfd):
    backwards = PEOPLE.take(np.arange(len(PEOPLE))[::-1])
    run = cs.resolve(KINDS[kind](backwards))
    assert result(run.path) == result(example_run)
    tables = [run.assignments, run.rows, run.entities, run.table("tree"), cs.lookup(run, "Daniel Voss")]
    assert {type(table) for table in tables} == {kind}
    assert as_rows(run.assignments) == result(example_run)["assignments"][::-1]
    assert as_rows(cs.update(run, remove=["m001"]).assignments)[0]["mention_id"] == "m002"
    assert cs.evaluate(run, KINDS[kind](PEOPLE)) == cs.evaluate(example_run, EXAMPLE)
    assert capfd.readouterr() == ("", "")


def test_rows_without_ids_line_up_with_the_input():
    frame = PEOPLE.to_pandas().drop(columns="mention_id").iloc[[40, 3, 40, 7, 40, 0]]
    run = cs.resolve(frame)
    assert run.rows["name"].equals(frame["name"]) and run.assignments["mention_id"].nunique() == 6
    assert cs.evaluate(run, frame)["labelled_mentions"] == 6


def test_an_untidy_pandas_frame():
    frame = pd.DataFrame(
        {"who": ["Ada King", "A. King", None], 5: [1, "x", np.nan], "kind": pd.Categorical(["a", "a", "b"])},
        index=pd.Index([7, "007", 8.0], name="mention_id"),
    )
    rows = cs.resolve(frame, columns={"name": "who"}).rows
    assert list(rows["mention_id"]) == [7, "007", 8] and list(rows["5"].fillna("")) == [1, "x", ""]
    assert len(cs.resolve(pd.DataFrame({"name": []})).assignments) == 0


def test_columns_that_arrow_would_misread_are_kept():
    columns = {
        "month": pd.period_range("2024-01", periods=2, freq="M"),
        "band": pd.cut([1, 9], [0, 5, 10]),
        "born": [date(2020, 1, 1), 1990],
        "file": pd.Series(["a\udcff", None], dtype=object),
    }
    rows = cs.resolve(pd.DataFrame({"name": ["Li", "Wu"], **columns})).rows
    assert rows.loc[0, list(columns)].tolist() == ["2024-01", "(0, 5]", date(2020, 1, 1), "a\\udcff"]
    assert rows.loc[1, "born"] == 1990

    objects, wide = pl.Series([Path("a")], dtype=pl.Object), pl.Series([2**70], dtype=pl.Int128)
    rows = cs.resolve(pl.DataFrame({"name": ["Li"], "file": objects, "key": wide})).rows
    assert rows.select("file", "key").row(0) == ("a", str(2**70))
    categories = pa.table(pl.DataFrame({"name": pl.Series(["Li", None], dtype=pl.Categorical), "tags": [["a"], []]}))
    assert cs.resolve(categories).rows["name"].to_pylist() == ["Li", None]


def test_a_run_remembers_its_headers_and_takes_its_own_rows_back():
    frame = pd.DataFrame(
        {
            "id": [1, 2, 3],
            "who": ["Ada King", "Ada King", "Bo Lin"],
            "Born": pd.to_datetime(["2000-01-01", None, "1970-05-06"]),
            "n": pd.array([1, None, 7], "Int64"),
            "truth": ["a", "a", "b"],
        }
    )
    run = cs.resolve(frame, columns={"mention_id": "id", "name": "who", "entity_id": "truth"})
    assert cs.evaluate(run, frame)["labelled_mentions"] == 3
    for mention in (frame.iloc[1], frame.to_dict("records")[1], {"Name": "Ada King", "born": np.nan}):
        assert set(cs.lookup(run, mention)["name"]) == {"Ada King"}
    assert cs.explain(run, 1.0, np.int64(2)).left.mention_id == "1"
    nothing = pd.DataFrame([])
    assert len(cs.update(run, nothing, constraints=nothing, remove=iter([3])).rows) == 2


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.csv").write_text("name\nAda Obi\n")
    (tmp_path / "few.toml").write_text("chain.sweeps = 1")
    assert cs.resolve("~/f*.csv", out="~/run", config="~/few.toml").path == str(tmp_path / "run")
    assert len(cs.load("~/run").rows) == 1 and not (tmp_path / "~").exists()


def test_an_update_keeps_to_the_number_of_entities(caplog):
    assert len(cs.update(cs.resolve(PEOPLE[:10], entities=2), remove=["m001"]).entities) == 2
    assert "keeps to --entities 2" in caplog.text


def test_a_temporary_run_goes_with_its_result_and_one_at_out_stays(tmp_path):
    run = cs.resolve(PEOPLE[:20])
    path, later = Path(run.path), cs.update(run, PEOPLE[20:22], out=tmp_path / "run")
    del run
    gc.collect()
    assert not path.parent.exists() and len(later.rows) == 22
    assert isinstance(cs.load(tmp_path / "run", frames="polars").entities, pl.DataFrame)
    cs.resolve(PEOPLE[:5], out=tmp_path / "run", overwrite=True)
    with pytest.raises(cs.InputError):
        later.table("assignments")


def test_update_takes_constraints_and_keeps_ids(example_run):
    entity = {row["mention_id"]: row["entity_id"] for row in result(example_run)["assignments"]}
    other = next(mention for mention in entity if entity[mention] != entity["m001"])
    run = cs.update(example_run, constraints=pl.DataFrame({"left": ["m001"], "right": [other], "relation": ["same"]}))
    now = run.assignments.set_index("mention_id")["entity_id"]
    assert now["m001"] == now[other] and cs.explain(run, "m001", other).together
    assert set(run.follow([entity["m001"], entity[other]])) <= set(now) and "0 added" in str(run)


def test_a_trained_model_is_the_command_s(tmp_path):
    PEOPLE[:80].to_pandas().to_csv(tmp_path / "few.csv", index=False)
    assert main(["train", str(tmp_path / "few.csv"), "--out", str(tmp_path / "model.json"), "--quiet"]) == 0
    model = cs.train(PEOPLE[:80])
    assert model.weights == cs.Model.load(tmp_path / "model.json").weights
    runs = [cs.resolve(PEOPLE[:80], model=given) for given in (model, tmp_path / "model.json")]
    assert result(runs[0].path) == result(runs[1].path) and not runs[0].manifest["default_model"]
    assert "context" in str(model) and "B³ F1" in model._repr_html_()


def test_scores_are_the_command_s(example_run, capsys):
    scores = cs.evaluate(example_run, EXAMPLE)
    main(["evaluate", str(example_run), "--gold", str(EXAMPLE), "--json"])
    assert json.loads(capsys.readouterr().out) == scores
    assert f"{scores['b3_f1']:.4f}" in str(scores) and f"{scores['b3_f1']:.4f}" in scores._repr_html_()


def test_summaries_keep_users_text_as_text():
    run = cs.resolve(pa.table({"mention_id": [SCRIPT, "b"], "name": [SCRIPT] * 2, SCRIPT: ["x y z", "x y w"]}))
    for shown in (run, cs.explain(run, SCRIPT, "b")):
        assert SCRIPT in str(shown) and "&lt;script&gt;" in shown._repr_html_() and "<script" not in shown._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: cs.resolve([{"name": "Ada"}]), "mentions is of type list"),
        (lambda run: cs.resolve(PEOPLE["name"]), "mentions is of type ChunkedArray"),
        (lambda run: cs.resolve(PEOPLE.drop_columns("name"), columns={"name": "who"}), 'no column "who"'),
        (lambda run: cs.resolve(pd.DataFrame([["a", "b"]], columns=["name", "name"])), "two columns"),
        (lambda run: cs.resolve(PEOPLE, config={"chain": {"sweep": 1}}), "nearest is chain.sweeps"),
        (lambda run: cs.resolve(PEOPLE, columns=["name"]), "Give a dict of headers"),
        (lambda run: cs.resolve(PEOPLE, constraints=PEOPLE), 'Head one of them "left".$'),
        (lambda run: cs.lookup(run, {"name": np.nan}), "no name to look up"),
        (lambda run: cs.resolve(PEOPLE, seed=0.5), "seed is 0.5"),
        (lambda run: cs.resolve(PEOPLE, spark="local[2]"), "Give a SparkSession"),
        (lambda run: cs.resolve(PEOPLE[:3], out=run), "holds a finished run"),
        (lambda run: cs.train(PEOPLE, labels="all"), "labels is 'all'"),
        (lambda run: cs.update(run, out=run), "never modified"),
        (lambda run: cs.load(run, frames="spark"), "need a session"),
        (lambda run: cs.load("model.json"), "Model.load"),
        (lambda run: cs.load(run).table("trees"), "has no table"),
    ],
)
def test_bad_arguments(call, message, example_run):
    with pytest.raises(cs.InputError, match=message):
        call(example_run)


def test_names_load_on_demand():
    code = "import sys, coref_spark as cs; dir(cs); print(*sys.modules); cs.resolve; print(*sys.modules)"
    before, after = (set(line.split()) for line in python("-c", code).stdout.splitlines())
    assert not before & {"numba", "pyspark", "pyarrow"} and "numba" in after and not after & {"pyspark", "polars"}
    assert all(getattr(cs, name) for name in cs.__all__) and not hasattr(cs, "Frames")


def test_the_manual_s_code_runs(tmp_path, monkeypatch):
    in_process = (ROOT / "docs" / "python.md").read_text().partition("## Spark")[0]
    monkeypatch.chdir(tmp_path)
    assert main(["example"]) == 0
    exec("\n".join(re.findall(r"```python\n(.*?)```", in_process, re.DOTALL)), names := {})
    assert names["people_with_entities"]["entity_id"].notna().all() and os.path.isfile("model.json")
