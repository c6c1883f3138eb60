"""A header hints at its column's kind and behaviour, and otherwise has no say in the result."""

import pyarrow as pa
import pytest

from benchmarks.synthetic import chunks
from tests.support.commands import manifest_of, result
from tests.support.resolving import run


@pytest.mark.parametrize("hints", [True, False], ids=["in another case", "reversed, without hints"])
def test_other_headers_give_the_same_entities_and_confidences(hints, tmp_path):
    table = pa.concat_tables(chunks(400, "records")).drop_columns("entity_id")
    own = [header for header in table.column_names if header not in ("mention_id", "name")]
    rename = str.upper if hints else lambda header: header[::-1]
    if not hints:
        table = table.rename_columns({header: f"{header[0]}q{len(own) - at}" for at, header in enumerate(own)})
        own = [header for header in table.column_names if header not in ("mention_id", "name")]
    renamed = table.rename_columns([rename(header) if header in own else header for header in table.column_names])
    first = run("resolve", table, tmp_path)
    kinds = {column["name"]: column["kind"] for column in manifest_of(first)["model"]["columns"]}
    second = run("resolve", renamed, tmp_path, *(f"--kind={rename(header)}={kinds[header]}" for header in own))
    assert len(own) > 2 and result(second)["assignments"] == result(first)["assignments"]
