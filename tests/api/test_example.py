"""The bundled examples, by the command and from Python."""

import pytest

import coref_spark as cs
from coref_spark.cli import main
from tests.support.commands import ROOT


@pytest.mark.parametrize(
    ("options", "written", "bundled"),
    [
        ([], "people.csv", "people.csv"),
        (["--table", "customers"], "customers.csv", "customers.csv"),
        (["--table", "customers", "--out", "people.csv"], "people.csv", "customers.csv"),
    ],
)
def test_a_table_has_its_own_name_unless_another_is_given(options, written, bundled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["example", *options]) == 0
    assert [file.name for file in tmp_path.iterdir()] == [written]
    assert (tmp_path / written).read_bytes() == (ROOT / "examples" / bundled).read_bytes()


def test_the_articles_are_a_folder_and_replace_nothing(tmp_path):
    for _ in range(2):
        cs.example(out := tmp_path / "news", table="articles")
    assert {file.name for file in out.iterdir()} == {file.name for file in (ROOT / "examples/articles").iterdir()}
    (out / "01-harbour.txt").write_text("mine")
    with pytest.raises(cs.InputError, match="is not the example"):
        cs.example(out, table="articles")


def test_an_unknown_table_is_refused(tmp_path):
    with pytest.raises(cs.InputError, match='no example "suppliers"'):
        cs.example(tmp_path / "out.csv", table="suppliers")
