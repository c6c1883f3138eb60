"""Input that could give a wrong answer without a word."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coref_spark
from coref_spark.cli import main
from coref_spark.columns.cells import evidence
from coref_spark.columns.mentions import read_mentions, understand_again
from coref_spark.constraints.pairs import read_constraints
from coref_spark.graphs.reading import read_edges
from coref_spark.settings.input import InputSettings
from coref_spark.tables.writing import write_table
from tests.columns.test_mentions import LOCAL, kinds_of, of_table, of_text, rows_of
from tests.support.commands import entity_of, manifest_of

NAMES = ["Ilse Varga", "Tomas Reyes", "Nora Hallidane", "Warren Tobin"]


def cells_of(mentions, name="x"):
    return [row[name] for row in rows_of(mentions)]


def column(cells, known=(), **options):
    return of_table(
        {"mention_id": list("abcdef")[: len(cells)], "name": ["A"] * len(cells), "x": cells}, known, **options
    )


def numbers_of(mentions, columns):
    return evidence(pa.array(cells_of(mentions)), columns[-1], InputSettings()).to_pylist()


def test_the_case_of_a_type_changes_no_entity(tmp_path):
    def entities(folder, types):
        rows = {"mention_id": list("abcdefgh"), "name": NAMES * 2, "entity_type": types}
        coref_spark.resolve(pa.table(rows), out=tmp_path / folder)
        return pq.read_table(tmp_path / folder / "assignments").sort_by("mention_id")

    assert entities("mixed", ["real person"] * 4 + ["Real\u00a0Person"] * 4) == entities("plain", ["real person"] * 8)


def test_a_batch_is_read_as_its_own_cells_prove(caplog):
    run = column(["25/03/2024", "04/03/2024"])
    batch = column(["03/25/2024", "03/04/2024 9:30"], run.columns)
    assert cells_of(run) == ["2024-03-25", "2024-03-04"]
    assert cells_of(batch) == ["2024-03-25", "2024-03-04 9:30"]
    assert 'make no sense with "dmy"' in caplog.text
    assert cells_of(column(["03/04/2024"], run.columns)) == ["2024-04-03"]


@pytest.mark.parametrize("commas_first", [True, False])
def test_numbers_keep_their_values_through_batches_and_refreshes(commas_first):
    both = [["1.500", "1.234,5", "2,5", "1,234"], ["1,500", "1,234.5", "2.5", "1.234"]]
    first, second = both if commas_first else both[::-1]
    run = column(first)
    for mentions in (run, column(second, run.columns)):
        again = understand_again(mentions.given[""], mentions.rows, InputSettings(), run.columns, ())
        assert numbers_of(mentions, run.columns) == numbers_of(again, again.columns) == [1500, 1234.5, 2.5, 1.234]


def test_each_file_of_a_folder_has_its_own_notation(tmp_path, engine):
    (tmp_path / "uk.csv").write_text("mention_id,name,x\na,A,25/03/2024\nb,B,04/03/2024\n")
    (tmp_path / "us.csv").write_text("mention_id,name,x\nc,A,03/25/2024\nd,B,03/04/2024\n")
    assert cells_of(read_mentions(engine, str(tmp_path), InputSettings())) == ["2024-03-25", "2024-03-04"] * 2


def test_a_slip_does_not_unsettle_a_notation(caplog):
    assert cells_of(column([*["25/03/2024"] * 4, "03/25/2024", "04/03/2024"]))[4:] == ["2024-03-25", "2024-03-04"]
    assert "written in both ways" in caplog.text


def test_weights_of_constraints_and_edges_have_a_notation(tmp_path):
    edges = pa.table({"source": ["a", "a"], "target": ["b", "c"], "weight": ["2,5", "1,500"]})
    (tmp_path / "pairs.csv").write_text("left;right;relation;weight\na;b;same;2,5\na;c;same;1,500\n")
    assert read_constraints(LOCAL, str(tmp_path / "pairs.csv")).table["weight"].to_pylist() == [2.5, 1.5]
    assert read_edges(LOCAL, LOCAL.distribute(edges)).collect()["weight"].to_pylist() == [2.5, 1.5]


def test_nobody_is_born_in_2045(tmp_path):
    mentions = of_text(tmp_path, "mention_id,name,dob,due\na,A,3/5/45,3/5/45\nb,B,25/3/02,25/3/02\nc,C,1 Mar 45,\n")
    assert cells_of(mentions, "dob") == ["1945-05-03", "2002-03-25", "1945-03-01"]
    assert cells_of(mentions, "due") == ["2045-05-03", "2002-03-25", None]


def test_a_batch_of_words_in_a_column_of_numbers_is_reported(caplog):
    column(["many", "many"], column(["1.5", "2"]).columns)
    assert '"many" are no number' in caplog.text


def test_an_update_follows_a_changed_date_order(tmp_path):
    def row(name):
        return pa.table({"mention_id": [name], "name": [name], "seen": ["03/04/2024"]})

    run = coref_spark.resolve(row("a"), config={"input": {"date_order": "dmy"}})
    coref_spark.update(run, row("b"), out=tmp_path / "new", config={"input": {"date_order": "mdy"}})
    stored = pq.read_table(tmp_path / "new" / "mentions").sort_by("mention_id")
    assert stored["seen"].to_pylist() == ["2024-03-04", "2024-03-04"]


def test_text_comes_back_from_a_csv_file_as_it_was(tmp_path):
    ids = sorted(["-a", "'-a", "''=b", "-1", "'-1", "'a", "@c", "+d"])
    write_table(LOCAL.distribute(pa.table({"mention_id": ids, "name": ids})), path := str(tmp_path / "a.csv"))
    mentions = read_mentions(LOCAL, path, InputSettings())
    assert cells_of(mentions, "mention_id") == cells_of(mentions, "name") == ids


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_export_fed_back_changes_nothing(tmp_path, extension):
    rows = {"mention_id": ["-a", "-b", "=c", "d"], "full name": NAMES, "confidence": [0.5, 1.25, None, 2.0]}
    rows |= {"dob": ["25/03/1980", "3/5/45", None, None], "tags": [["x", "y"], ["z"], None, ["x"]]}
    run = coref_spark.resolve(pa.table(rows), out=tmp_path / "run")
    coref_spark.export(run, out=(path := tmp_path / f"export.{extension}"))
    coref_spark.update(run, path, out=tmp_path / "new")
    assert manifest_of(tmp_path / "new")["update"]["unchanged"] == 4
    assert entity_of(tmp_path / "new") == entity_of(tmp_path / "run")
    labelled = kinds_of(read_mentions(LOCAL, str(path), InputSettings(), labels=True))
    assert labelled.keys() == {"entity_id", "full name", "confidence", "dob", "tags"}


@pytest.mark.parametrize("again", ["name,city", '\ufeff"name","city"'])
def test_a_repeated_header_line_is_no_mention(tmp_path, again):
    mentions = of_text(tmp_path, f"name,city\nA,Leeds\n{again}\nname,York\n")
    assert sorted(cells_of(mentions, "city")) == ["Leeds", "York"]


@pytest.mark.parametrize(
    ("command", "option"),
    [("resolve a", "--column"), ("resolve a", "--kind"), ("export a", "--pick"), ("link a b", "--left-column")],
)
def test_one_name_given_twice_is_refused(command, option, capsys):
    assert main([*command.split(), "--out", "run", option, "name=a", option, "name=b"]) == 2
    assert "name is given twice" in capsys.readouterr().err


def test_a_model_remembers_its_mappings(tmp_path):
    rows = pa.table({"who": NAMES * 2, "name": list("stuvwxyz"), "truth": list("abcd") * 2})
    coref_spark.train(rows, out=tmp_path / "model.json", columns={"name": "who", "entity_id": "truth"})
    coref_spark.resolve(rows, out=tmp_path / "run", model=tmp_path / "model.json")
    assert set(pq.read_table(tmp_path / "run" / "entities")["name"].to_pylist()) == set(NAMES)
    columns = json.loads((tmp_path / "run" / "manifest.json").read_text())["model"]["columns"]
    assert "truth" not in [column["name"] for column in columns]
