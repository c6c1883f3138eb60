"""No password of a URI is shown or stored."""

import json
import traceback

import pytest

import coref_spark as cs
from coref_nightly.home import RefusedError
from coref_nightly.options import Options
from coref_spark import uris
from coref_spark.cli import main
from coref_spark.errors import redacted
from coref_spark.tables.files import list_files
from tests.engines.test_cluster import s3  # noqa: F401

PASSWORDS = ["hunter2", "hun/ter2", "hun?ter2", "hun?a=ter2", "12/hunter2", "hun@ter2", "hun#t:e*r2", "hun%2Fter2"]
PARTS = ("hun", "er2")
CSV = "mention_id,name,entity_id\na,Ada King,1\nb,A. King,1\nc,Bo Lind,2\nd,Bo Lind,2\n"


def holds_password(text):
    return any(part in text for part in PARTS)


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize("options", ["", "?region=x&sig=hunter2"])
def test_a_password_may_hold_any_character(password, options):
    uri = f"s3://key:{password}@bucket/a{options}"
    assert uris.shown(uri) == "s3://bucket/a" and uris.shown(uris.child(uri, "b")) == "s3://bucket/a/b"
    assert redacted(f'{uri}: not "{uri}".') == 's3://bucket/a: not "s3://bucket/a".'


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3:/key:hunter2@bucket/a", "s3:/bucket/a"),
        ("file://u:hunter2@host/a", "file://host/a"),
        ("s3://key:hun ter2@bucket/a", "s3://bucket/a"),
        ("s3://key:hunter2@bucket/a?sig=hun@ter2", "s3://"),
        ("abfs://:hun/ter2==@account.blob.core.windows.net/a", "abfs://account.blob.core.windows.net/a"),
        ("sc://host:15002/;token=hunter2", "sc://host:15002/"),
        ("abfs://container@account.dfs.core.windows.net/a", None),
        ("hdfs://host:8020/ada@example.org/a.csv", None),
        ("file:/C:/ada@example.org/a.csv", None),
        ("https://example.org/people?id=3", None),
        ("/data/a:b@c?.csv", None),
    ],
)
def test_only_secrets_are_left_out(uri, shown):
    assert uris.shown(uri) == (shown or uri)
    assert shown or uris.escaped(uri) == uri


def test_an_at_sign_in_the_path_is_no_part_of_the_password():
    assert uris.escaped("s3://key:a/b@bucket/c@d.csv") == "s3://key:a%2Fb@bucket/c@d.csv"


@pytest.mark.parametrize("password", ["hunter2", "hun/ter2", "hun?ter2", "hun/t?er2"])
@pytest.mark.parametrize(
    "command",
    [
        "resolve a.csv --out run --config URI",
        "resolve a.csv --out run --config defaults.toml",
        "resolve a.csv --out run --config rejects.toml",
        "resolve a.csv --out run --model URI",
        "resolve a.csv --out run --ids-from URI",
        "resolve a.csv --out run --master URI",
        "resolve a.csv --out run --seed URI",
        "resolve a.csv --out run URI",
        "resolve a.csv --out URI",
        "resolve URI --out run",
        "train a.csv --out URI",
        "export URI --out b.csv",
        "URI",
    ],
)
def test_no_error_shows_it(command, password, tmp_path, monkeypatch, capsys):
    """Nothing is opened for this scheme, since no file system has it."""
    monkeypatch.chdir(tmp_path)
    uri = f"unknown://key:{password}@bucket/a.csv"
    (tmp_path / "a.csv").write_text(CSV)
    (tmp_path / "defaults.toml").write_text(f'model.defaults = "{uri}"')
    (tmp_path / "rejects.toml").write_text(f'input.rejects = "{uri}"')
    assert main(command.replace("URI", uri).split()) == 2
    assert "error" in (printed := "".join(capsys.readouterr())) and not holds_password(printed)


def test_nor_does_a_traceback():
    uri = "unknown://key:hun/ter2@bucket/model.json"
    for load in (cs.load, cs.Model.load):
        with pytest.raises(cs.InputError) as raised:
            load(uri)
        assert not holds_password("".join(traceback.format_exception(raised.value)))


def test_such_a_password_works_and_is_neither_shown_nor_stored(s3, tmp_path, capsys):  # noqa: F811
    def at(key):
        return s3(key).replace("s3://", "s3://key:hun/t?er2@")

    (source := tmp_path / "a.csv").write_text(f"{CSV}e,too,many,cells\n")
    (config := tmp_path / "a.toml").write_text(f'input.rejects = "{at("rejects.csv")}"')
    assert main(["resolve", str(source), "--config", str(config), "--out", at("run")]) == 0
    manifest = cs.load(s3("run")).manifest
    assert manifest["settings"]["input"]["rejects"] == "s3://bucket/rejects.csv"
    assert not holds_password(json.dumps([manifest["settings"], manifest["fingerprint"], manifest["input"]]))
    assert main(["train", str(source), "--config", str(config), "--out", at("people.csv")]) == 2
    printed = "".join(capsys.readouterr())
    assert "s3://bucket/people.csv exists" in printed and not holds_password(printed)
    cs.export(at("run"), at("folder/a.csv"))
    assert [file.label for file in list_files(at("folder"))] == ["s3://bucket/folder/a.csv"]
    cs.report(at("run"), at("report.html"))
    with pytest.warns(cs.CorefWarning, match="written to s3://bucket/rejects-right.csv"):
        cs.link(at("folder/*.csv"), source, config=config)


@pytest.mark.parametrize("home", ["s3://key:hun/ter2@bucket/home", "abfs://files@account/home?sv=1&sig=hunter2"])
def test_airflow_which_logs_its_arguments_is_given_none(home):
    with pytest.raises(RefusedError, match="holds a secret") as raised:
        Options.of({"home": home})
    assert not holds_password(str(raised.value))
