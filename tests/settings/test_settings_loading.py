"""Settings from files and mappings."""

import json
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from coref_spark.errors import InputError
from coref_spark.settings import Settings, loading
from coref_spark.settings.loading import as_mapping, load_settings, settings_from


@dataclass(frozen=True)
class Sample:
    rate: float = 1.0
    bounds: tuple[int, float] = (1, 2.0)
    moves: tuple[Literal["split", "merge"], ...] = ()
    limit: int | None = 3


def test_a_file_changes_only_what_it_names(tmp_path):
    base = settings_from({"input": {"sheet": "A", "columns": {"name": "Author"}}})
    (path := tmp_path / "a.toml").write_text('[input]\ndecimal = ","\ncolumns.context = "Text"', "utf-8-sig")
    found = load_settings(str(path), base).input
    assert (found.sheet, found.decimal, found.columns) == ("A", ",", {"name": "Author", "context": "Text"})
    assert load_settings(None, base) is base


def test_settings_survive_strict_json():
    sample = Sample(math.inf, (2, 3.0), ("merge",), None)
    for settings, base in ((settings_from({"input": {"placeholders": ["x"]}}), Settings()), (sample, Sample())):
        assert settings_from(json.loads(json.dumps(as_mapping(settings), allow_nan=False)), base) == settings


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"inptu": {}}, "inptu is not a setting. The nearest is input."),
        ({"input": {"delimeter": ";"}}, "The nearest is input.delimiter."),
        ({"max_nesting": 3}, "The nearest is input.max_nesting."),
        ({"input": {"date_order": "DMY"}}, 'The nearest is "dmy"'),
        ({"chain.sweeps": 3}, "Nest the setting in its table"),
        ({"input": 3}, "input is 3. It must be a table"),
        ({"input": {"max_columns": "3"}}, "input.max_columns is '3'. It must be a whole number."),
        ({"input": {"header_line": True}}, "It must be a whole number."),
        ({"input": {"placeholders": "x"}}, "It must be a list."),
        ({"input": {"max_columns": 0}}, "at least 1"),
        ({"input": {"encoding": "zip"}}, "input.encoding"),
    ],
)
def test_a_wrong_setting_is_named(mapping, message):
    with pytest.raises(InputError, match=f"^a.toml: .*{message}"):
        settings_from(mapping, Settings(), "a.toml")


@pytest.mark.parametrize("mapping", [{"rate": math.nan}, {"rate": True}, {"bounds": [1]}, {"moves": ["spilt"]}])
def test_values_of_other_types_are_refused(mapping):
    with pytest.raises(InputError, match=next(iter(mapping))):
        settings_from(mapping, Sample())


def test_numpy_s_numbers_and_paths_are_taken(tmp_path):
    given = {"input": {"max_columns": np.int64(9), "rejects": tmp_path}, "update": {"refresh_after": np.float32(0.5)}}
    found = json.loads(json.dumps(as_mapping(settings_from(given))))
    assert (found["input"]["max_columns"], found["input"]["rejects"]) == (9, str(tmp_path))
    assert found["update"] == {"refresh_after": 0.5}


def test_presets_and_files_that_cannot_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "PRESET_FOLDERS", (tmp_path,))
    (tmp_path / "good.toml").write_text("input.max_columns = 9")
    (tmp_path / "bad.toml").write_text("\ninput = ")
    assert load_settings("good").input.max_columns == 9
    with pytest.raises(InputError, match="not valid TOML"):
        load_settings("bad")
    with pytest.raises(InputError, match=r"^ugly: no such settings file.*preset: bad, good\.$"):
        load_settings("ugly")
