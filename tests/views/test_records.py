"""One best record for each entity. Constraints fix the entities, so the model has no say."""

from datetime import date

import pytest

import coref_spark as cs
from coref_spark.cli import main
from coref_spark.views.export import View
from tests.support.inspecting import resolved, run_command, stored
from tests.views.test_export import read

HEADERS = ("Ref", "Customer", "city", "spend", "edited", "tags", "joined", "entity_size")
ROWS = [
    ("1", "Marta Quill", "N/A", "9", "3/25/2021 9:05 AM", ["a", "b"], date(2019, 5, 1), 7),
    ("2", "Quill, Marta", "Leeds", "1,200.50", "3/25/2021 1:30 PM", ["b"], None, None),
    ("3", "M. Quill", "N/A", "80", "11/2/2020 11:00 PM", [], date(2018, 1, 9), 7),
    ("4", "Marta Quill", " ", None, "12/1/2021 8:00 AM", None, date(2020, 2, 2), 10),
    ("5", None, "Leeds Central", "N/A", None, ["c"], None, None),
    ("6", "Quill, Marta", "Leeds", "", "1/1/2019 8:00 AM", None, None, None),
    ("7", "Osric Vane", "NA", "", None, [], None, None),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rows = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]
    ties = [*(("1", other, "same") for other in "23456"), ("1", "7", "different")]
    options = ("--column", "mention_id=Ref", "--column", "name=Customer")
    return resolved(tmp_path_factory.mktemp("records"), rows, '[input.kinds]\nedited = "ignored"', ties, options)


def records(run, **options):
    table = cs.export(cs.load(run, frames="arrow"), entities=True, **options)
    return table.sort_by([("entity_size", "descending")]).to_pylist()


def test_the_commonest_value_wins_and_an_empty_one_never_does(run):
    marta, osric = records(run)
    assert list(marta) == ["entity_id", "entity_name", "entity_size", *HEADERS[:-1], "original_entity_size"]
    assert (marta["Customer"], marta["city"], marta["original_entity_size"]) == ("Marta Quill", "Leeds", 7)
    assert (marta["entity_size"], osric["city"], osric["spend"], osric["tags"]) == (6, "NA", None, None)


@pytest.mark.parametrize(
    ("column", "rule", "value"),
    [
        ("city", "longest", "Leeds Central"),
        ("city", "all", ["Leeds", "Leeds Central"]),
        ("tags", "all", ["b", "a", "c"]),
        ("Ref", "all", list("123456")),
        ("spend", "min", "9"),
        ("spend", "max", "1,200.50"),
        ("joined", "min", date(2018, 1, 9)),
        ("edited", "max", "12/1/2021 8:00 AM"),
        ("spend", "latest:edited", "1,200.50"),
        ("spend", "earliest:edited", "80"),
        ("city", "latest:joined", "Leeds"),
        ("Customer", "earliest:JOINED", "M. Quill"),
        ("Customer", "min", "M. Quill"),
    ],
)
def test_each_rule(run, column, rule, value):
    assert records(run, pick={column: rule})[0][column] == value


def test_provenance_names_the_mention_and_the_conflicts(run):
    marta, osric = records(run, pick={"spend": "latest:edited", "tags": "all"}, provenance=True)
    assert (marta["spend_from"], marta["city_from"], marta["tags_from"]) == ("2", "2", ["1", "1", "5"])
    assert marta["conflicts"] == ["Customer", "city", "spend", "edited", "joined", "original_entity_size"]
    assert (osric["conflicts"], osric["spend_from"]) == ([], None)


def test_the_same_records_on_either_engine(run, engine):
    table = View(True, {"tags": "all", "spend": "max"}, True).of(stored(run, engine)).collect()
    expected = records(run, pick={"tags": "all", "spend": "max"}, provenance=True)
    assert table.sort_by([("entity_size", "descending")]).to_pylist() == expected


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_command_writes_every_format(run, tmp_path, extension):
    out = tmp_path / f"best.{extension}"
    run_command("export", run, "--entities", "--pick", "joined=all", "--provenance", "--out", out)
    assert sorted(row["Customer"] for row in read(out)) == ["Marta Quill", "Osric Vane"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--entities", "--pick", "cty=longest"], 'no column "cty". The nearest is "city"'),
        (["--entities", "--pick", "city=latest:edit"], 'no column "edit". The nearest is "edited"'),
        (["--entities", "--pick", "city=latest"], '"latest" is no rule'),
        (["--entities", "--pick", "city"], "is not COLUMN=RULE"),
        (["--pick", "city=longest"], "Add --entities"),
    ],
)
def test_a_bad_rule_is_refused(run, tmp_path, capsys, options, message):
    assert main(["export", str(run), "--out", str(tmp_path / "best.csv"), *options]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
