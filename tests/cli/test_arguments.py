"""Command lines as scripts and people write them."""

import re

import pytest

from coref_spark import __all__
from coref_spark.cli import COMMANDS, build_parser, main
from coref_spark.errors import InputError
from coref_spark.tables.files import list_files
from tests.support.commands import EXAMPLE, ROOT


@pytest.mark.parametrize("option", ["--model", "--constraints", "--ids-from", "--config", "--out"])
def test_an_unset_shell_variable_is_refused(tmp_path, monkeypatch, capsys, option):
    monkeypatch.chdir(tmp_path)
    assert main(["resolve", str(EXAMPLE), "--out", "run", option, ""]) == 2
    assert f"argument {option}: it is empty" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_option_cannot_be_shortened(capsys):
    assert main(["resolve", "a.csv", "--out", "run", "--over"]) == 2
    assert "unrecognized arguments: --over" in capsys.readouterr().err


def test_a_glob_that_the_shell_expanded_is_explained(capsys):
    assert main(["resolve", str(EXAMPLE), str(EXAMPLE), "--out", "run"]) == 2
    assert "a glob in quotes" in capsys.readouterr().err


def test_an_empty_path_is_not_the_root_folder():
    with pytest.raises(InputError, match="path of a table is empty"):
        list_files("")


def test_an_optional_argument_may_follow_the_options():
    parse = build_parser().parse_args
    assert parse(["update", "run", "--out", "new", "batch.csv"]).mentions == "batch.csv"
    assert parse(["update", "run", "--out", "new"]).mentions is None
    assert parse(["lookup", "run", "--context", "", "Ada Obi"]).name == "Ada Obi"
    assert parse(["lookup", "run", "--id", "e1"]).name is None


@pytest.mark.parametrize("words", [[], ["Ada Obi", "--id", "e1"]])
def test_lookup_takes_either_a_name_or_an_id(capsys, words):
    assert main(["lookup", "run", *words]) == 2
    assert "NAME" in capsys.readouterr().err.splitlines()[-1]


def test_one_mention_is_summed_up_in_the_singular(tmp_path, capsys):
    (tmp_path / "one.csv").write_text("name\nAda Obi\n")
    assert main(["resolve", str(tmp_path / "one.csv"), "--out", str(tmp_path / "run")]) == 0
    assert capsys.readouterr().out.startswith("1 mention is 1 entity.")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_calls_only_the_public_api(command):
    source = (ROOT / "coref_spark" / "cli" / f"{command}.py").read_text(encoding="utf-8")
    assert set(re.findall(r"coref_spark\.(\w+)", source)) <= {*__all__, "cli", "errors", "wording", "settings"}
    assert not re.search(r"\._[a-z]", source)
