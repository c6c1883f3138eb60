"""Paths and URIs, and file systems that are unlike a POSIX disk."""

import ntpath
import os
import re
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import psutil
import pyarrow as pa
import pytest
from pyarrow import fs

from coref_spark import store, uris
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.extraction.files import list_documents
from coref_spark.tables.files import list_files
from coref_spark.tables.writing import write_table
from tests.engines.test_cluster import s3  # noqa: F401
from tests.store.test_store import FIRST, SECOND, contents, rows, write_run


@pytest.mark.parametrize("spelling", ["file:{}", "file://{}", "FILE:{}", "dbfs:/données 1", "dbfs:///données 1"])
def test_a_uri_with_one_slash_is_no_relative_path(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(uris, "DBFS", str(tmp_path))
    uri = spelling.format(tmp_path / "données 1")
    write_table(rows(1), f"{uri}/a.csv")
    write_run(f"{uri}/run", FIRST, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["données 1"]
    assert contents(tmp_path / "données 1/run")["entities"] == [1]
    assert [file.label for file in list_files(f"{uri}/*.csv")] == [f"{uri}/a.csv"]


@pytest.mark.parametrize(
    ("uri", "spelled"),
    [
        ("hdfs:/a b", "hdfs:///a%20b"),
        ("s3a://b/k?region=x", "s3://b/k?region=x"),
        ("dbfs:/Volumes/a", "file:///Volumes/a"),
    ],
)
def test_spark_s_spellings_become_arrow_s(uri, spelled):
    assert uris._for_arrow(uri) == spelled


@pytest.mark.parametrize(("uri", "message"), [("s3:/bucket/run", "two slashes"), ("dbfs:/run", "not mounted")])
def test_what_cannot_be_reached_is_refused(uri, message, tmp_path, monkeypatch):
    monkeypatch.setattr(uris, "DBFS", str(tmp_path / "absent"))
    with pytest.raises(InputError, match=message):
        uris.locate(uri)


def test_paths_with_backslashes(tmp_path, monkeypatch):
    """Python spells paths as on Windows, and Arrow, as it does there, with forward slashes."""
    monkeypatch.setattr(uris, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert uris.locate(r"C:\data\a.csv")[1] == uris.locate("C:/data/a.csv")[1] == "C:/data/a.csv"
    assert uris.contains(r"C:\Data", "c:/data/run") and not uris.contains(r"C:\data", r"C:\data2")
    folder = str(tmp_path).replace("/", "\\")
    write_table(rows(1), rf"{folder}\new\a.csv")
    (tmp_path / "new/b.txt").write_text("Ada")
    assert [file.uri for file in list_files(rf"{folder}\*\*.csv")] == [f"{tmp_path}/new/a.csv"]
    for source in (folder, rf"{folder}\**\*.txt"):
        assert [entry.doc_id for entry in list_documents(source, rf"{folder}\new\a.csv")] == ["new/b.txt"]


def test_nothing_that_is_open_is_deleted_or_renamed(tmp_path, monkeypatch):
    """Windows refuses both."""

    def as_on_windows(operation):
        def refusing(path, *others, **options):
            if any(uris.contains(str(path), file.path) for file in psutil.Process().open_files()):
                raise PermissionError(f"{path} is in use")
            return operation(path, *others, **options)

        return refusing

    for name in ("unlink", "replace"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    write_run(tmp_path / "run", FIRST, 1)
    write_table(rows(1), str(tmp_path / "a.xlsx"))
    assert sorted(os.listdir(tmp_path)) == ["a.xlsx", "run"] and not (tmp_path / "run/_unfinished").exists()


class Unlike:
    """A disk that keeps to the limits of another file system."""

    def __init__(self, type_name):
        self.type_name, self.disk = type_name, fs.LocalFileSystem()

    def __getattr__(self, name):
        return getattr(self.disk, name)

    def create_dir(self, path):
        assert self.type_name == "hdfs", "a role that is limited to a prefix cannot"
        self.disk.create_dir(path)

    def open_output_stream(self, path, compression=None):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return pa.OSFile(path, "w")

    def copy_file(self, source, target):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        self.disk.copy_file(source, target)

    def move(self, source, target):
        assert self.type_name == "hdfs", "Azure has no move"
        assert not os.path.exists(target), "HDFS does not replace"
        self.disk.move(source, target)


@pytest.mark.parametrize("kind", ["abfs", "hdfs"])
def test_runs_and_files_are_replaced_without_a_posix_rename(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("coref_spark.store.folder.locate", lambda uri: (Unlike(kind), uri))
    write_run(tmp_path / "run", FIRST, 1)
    with store.open_draft(str(tmp_path / "run"), SECOND, True) as draft:
        for number in (1, 2):
            draft.hold("round", rows(number))
            draft.checkpoint(["round"], {"round": number})
        assert draft.resume(LocalEngine())[1] == {"round": 2}
        rows(2).write(draft.table("entities"))
        draft.finish({})
    assert contents(tmp_path / "run") == {"entities": [2]}
    for number in (1, 2):
        write_table(rows(number), str(tmp_path / "out/a.jsonl"))
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ['{"n": 2}\n']


def test_on_s3_nothing_is_asked_outside_the_prefix(s3, tmp_path):  # noqa: F811
    start = len((tmp_path / "s3.log").read_text())
    for fingerprint in (FIRST, SECOND):
        write_run(s3("teams/ours/run"), fingerprint, 1, overwrite=True)
        write_table(rows(1), s3("teams/ours/out/a.csv"))
    assert contents(s3("teams/ours/run"))["entities"] == [1]
    asked = re.findall(r"([A-Z]+ /\S*) HTTP", unquote((tmp_path / "s3.log").read_text()[start:]))
    assert asked and [line for line in asked if "teams/ours/" not in line and not line.endswith("?delete")] == []
