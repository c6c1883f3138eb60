"""Two tables. Matches are obvious, so that any good model finds them."""

from collections import Counter
from itertools import product

import pandas as pd
import pyarrow as pa
import pytest

import coref_spark as cs
from coref_spark.cli import main
from tests.support.commands import result, rows_of
from tests.support.inspecting import run_command
from tests.views.test_export import read

GIVEN = ("Marta", "Oscar", "Ingrid", "Tobias", "Helen", "Victor", "Agnes", "Rupert", "Clara", "Dennis")
FAMILY = (
    *("Quill", "Vane", "Harrowgate", "Okonkwo", "Lindqvist", "Petrakis", "Bellweather", "Szabo", "Nakamura", "Duarte"),
    *("Abara", "Fitch", "Gomez", "Irwin", "Jovic", "Kerr", "Mbeki", "Rossi", "Tanaka", "Ueda", "Wolfe", "Yilmaz"),
    *("Zhou", "Eze"),
)
TOWNS = ("Leeds", "Salford", "Truro", "Dundee", "Bangor", "Ely", "Ripon")
PEOPLE = [
    {"first": GIVEN[n % 10], "last": last, "town": TOWNS[n % 7], "email": f"{last.lower()}{n}@mail.example"}
    for n, last in enumerate(FAMILY)
]
LEFT = pd.DataFrame(
    {
        "id": str(n),
        "Name": f"{one['first']} {one['last']}",
        "city": one["town"],
        "e-mail": one["email"],
        "source": "crm",
    }
    for n, one in enumerate(PEOPLE[:20])
)
RIGHT = pd.DataFrame(
    {"id": str(n), "surname": one["last"], "forename": one["first"], "place": one["town"]}
    | {"contact": one["email"].upper(), "source": "shop", "spend": n * 37 % 11 + 0.5}
    for n, one in enumerate(PEOPLE[:3:-1])
)
TRUE = {(str(n), str(len(PEOPLE) - 1 - n)) for n in range(4, 20)}


def links_of(run):
    return {(row["left_id"], row["right_id"]) for row in pa.table(run.links).to_pylist()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("link")
    LEFT.to_csv(folder / "left.csv", index=False)
    RIGHT.to_parquet(folder / "right.parquet")
    run_command("link", folder / "left.csv", folder / "right.parquet", "--one-to-one", "--out", folder / "run")
    return folder


def test_tables_with_other_headers_and_the_same_ids_are_linked(folder, capsys):
    assert links_of(cs.load(folder / "run")) == TRUE
    assert all(0 <= row["confidence"] <= 1 for row in rows_of(folder / "run", "links"))
    capsys.readouterr()
    run_command("link", folder / "left.csv", folder / "right.parquet", "--one-to-one", "--out", folder / "run")
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "16 links join 16 of 20 left rows to 16 of 20 right rows." in lines and "Only on the right: spend." in lines
    for start in ("Name forename+surname", "city place", "e-mail contact", "source source no evidence"):
        assert any(line.startswith(start) for line in lines), start


def test_the_user_overrules_the_columns():
    right = RIGHT.rename(columns={"id": "ref"})
    match = {"Name": "surname+forename", "city": None}
    run = cs.link(LEFT, right, match=match, right_columns={"mention_id": "ref"}, kinds={"contact": "ignore"})
    rows = run.table("mentions").set_index("mention_id")
    assert rows.loc["right:0", "name"] == f"{PEOPLE[-1]['last']} {PEOPLE[-1]['first']}"
    assert rows["city"].count() == rows["place"].count() == 20
    assert {column["name"]: column["kind"] for column in run.manifest["model"]["columns"]}["contact"] == "ignored"


def test_only_a_plain_link_lets_both_tables_have_duplicates():
    left, right = (pd.concat([table, table.iloc[[5]].assign(id="again")]) for table in (LEFT, RIGHT.iloc[::-1]))
    left.iloc[-1, 1:] = LEFT.iloc[9, 1:]
    twice = set(product(("9", "again"), ("14", "again")))
    assert twice <= links_of(cs.link(left, right))
    for side in zip(*links_of(cs.link(left, right, one_to_one=True)), strict=True):
        assert max(Counter(side).values()) == 1
    assert not links_of(cs.link(left, right, reference=True)) & twice  # the two listed rows share the odds
    to_reference = links_of(cs.link(left, right, reference=True, threshold=0.3)) & twice
    assert sorted(left_id for left_id, _ in to_reference) == ["9", "again"]


def test_reference_rows_never_merge_and_name_their_entities():
    names = ["QUILL, Marta", "Oscar Vane", "Oscar Vane"]
    listed = pd.DataFrame({"entity_id": ["Q1", "Q2", "Q3"], "name": names})
    mentions = pd.DataFrame({"mention_id": list("abcd"), "name": ["Marta Quill"] * 2 + ["Ingrid Harrowgate"] * 2})
    run = cs.link(mentions, listed, reference=True)
    entity = dict(zip(run.assignments["mention_id"], run.assignments["entity_id"], strict=True))
    assert links_of(run) == {("a", "Q1"), ("b", "Q1")}
    assert entity["c"] == entity["d"] and len(set(entity.values())) == 4
    assert run.entities["name"][0] == names[0]


def test_both_rows_side_by_side_and_the_unmatched(folder):
    run_command("export", folder / "run", "--links", "--unmatched", "--out", out := folder / "links.csv")
    rows = {(row["left_id"], row["right_id"]): row for row in read(out)}
    assert set(rows) == TRUE | {(str(n), "") for n in range(4)} | {("", str(n)) for n in range(4)}
    assert list(rows["4", "19"])[:6] == [
        *("left_id", "right_id", "confidence", "left_Name", "right_forename", "right_surname")
    ]
    assert (rows["4", "19"]["left_city"], rows["4", "19"]["right_contact"]) == (TOWNS[4], PEOPLE[4]["email"].upper())
    assert [len(cs.export(folder / "run", links=True, unmatched=side)) for side in (None, "left")] == [16, 20]


def test_it_is_an_ordinary_run(folder):
    run = cs.load(folder / "run")
    assert cs.explain(run, "4", "19").as_json() == cs.explain(run, "left:4", "right:19").as_json()
    assert cs.lookup(run, LEFT[4:5])["entity_id"][0] == run.annotate(LEFT)["entity_id"][4]
    cs.report(run, folder / "report.html")
    records = cs.export(run, entities=True)
    assert len(records) == 24 and {"Name", "city", "spend"} <= set(records) and "link_side" not in records
    left, right = run.annotate(LEFT), run.annotate(RIGHT, side="right")
    assert set(map(tuple, left.merge(right, on="entity_id")[["id_x", "id_y"]].to_numpy())) == TRUE


@pytest.mark.parametrize("refresh_after", [0.0, 10.0])
def test_an_update_takes_each_table_in_its_own_terms(folder, refresh_after):
    one = PEOPLE[0]
    row = {"id": "new", "surname": one["last"], "forename": one["first"], "place": one["town"], "contact": one["email"]}
    pairs = pd.DataFrame({"left": ["4", "1"], "right": ["19", "0"], "relation": ["different", "same"]})
    config = {"update": {"refresh_after": refresh_after}}
    new = cs.update(folder / "run", pd.DataFrame([row]), side="right", remove=["18"], constraints=pairs, config=config)
    assert links_of(new) == TRUE - {("4", "19"), ("5", "18")} | {("0", "new"), ("1", "0")}
    assert len(cs.export(cs.update(new, remove=["2"], side="left"), links=True, unmatched="both")) == 23


def test_ids_that_do_not_overlap_stay_as_they_are():
    run = cs.link(LEFT, RIGHT.assign(id="r" + RIGHT["id"]))
    assert {"4", "r19"} <= set(run.assignments["mention_id"])
    with pytest.raises(cs.InputError, match=r'"r19" is that of a row of the right table.*--side right'):
        cs.update(run, LEFT[:1].assign(id="r19"))


def test_a_model_is_learned_from_labels_or_from_pairs(folder):
    labelled = LEFT.assign(entity_id=range(20)), RIGHT.assign(entity_id=range(23, 3, -1))
    model = cs.train(*labelled, one_to_one=True, config={"train": {"passes": 1, "folds": 2}})
    assert model.training["labelled_entities"] == 24 and not model.settings.features.distinct
    assert links_of(cs.link(LEFT, RIGHT, model=model, one_to_one=True)) == TRUE
    pairs = [(*pair, "same") for pair in sorted(TRUE)] + [(str(n), str(10 - n), "different") for n in range(10)]
    pd.DataFrame(pairs, columns=["left", "right", "relation"]).to_csv(folder / "pairs.csv", index=False)
    tables = folder / "left.csv", folder / "right.parquet"
    run_command("train", *tables, "--constraints", folder / "pairs.csv", "--out", folder / "model.json")
    assert cs.Model.load(folder / "model.json").training["labelled_pairs"] == len(pairs)


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("id,name\n", [], "right.csv: has no rows"),
        ("depth,pressure\n1.5,20.25\n2.5,31.5\n", [], "have nothing in common"),
        ("id,name\n1,Ada\n1,Bo\n", ["--reference"], 'lines 2 and 3: mention_id "1" appears twice'),
        ("id,name\n1,Ada\n", ["--match", "cty=name"], 'no column of evidence "cty"'),
        ("id,name\n1,Ada\n", ["--match", "city=name", "--match", "Name=name"], 'names "name" twice'),
        ("id,name\n1,Ada\n", ["--column", "context=notes"], 'Neither table has the column "notes"'),
        ("id,name\n1,Ada\n", ["--right-column", "context=city"], 'right.csv: no column "city"'),
        ("id,name\n1,Ada\n", ["--kind", "cty=ignore"], 'The nearest is "city"'),
        ("id,name\n1,Ada\n", ["--reference", "--one-to-one"], "not allowed with"),
    ],
)
def test_bad_input_is_refused(folder, tmp_path, capsys, right, options, message):
    (tmp_path / "right.csv").write_text(right)
    arguments = ["link", folder / "left.csv", tmp_path / "right.csv", "--out", tmp_path / "run", *options]
    assert main(list(map(str, arguments))) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_a_run_of_one_table_has_no_links(example_run):
    for ask in (
        lambda: cs.export(example_run, links=True),
        lambda: cs.update(example_run, remove=["m001"], side="right"),
    ):
        with pytest.raises(cs.InputError, match="is a run of one table"):
            ask()


def test_spark_gives_the_same_run(folder, spark):
    run = cs.link(folder / "left.csv", spark.createDataFrame(RIGHT.iloc[::-1]), one_to_one=True)
    assert result(run.path) == result(folder / "run")
    assert {(row.left_id, row.right_id) for row in run.links.collect()} == TRUE
    assert cs.export(run, links=True, unmatched="both").count() == 24
