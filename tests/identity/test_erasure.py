"""Nothing of a removed mention is in any file of the new run, or in its report."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coref_spark as cs
from tests.graphs.files import node_id, resolved, write_graphrag
from tests.support.commands import rows_of
from tests.support.updating import PEOPLE

ERASED = {
    "mention_id": "gone-7731",
    "name": "Xqzvy Wwkpt",
    "aliases": "Jjorv Kkleth",
    "context": "A vlorbish dealer in quaxwood.",
    "email": "zzyrk@plonth.example",
    "team": "Grubnix",
}
TRACES = ["gone-7731", "xqzvy", "wwkpt", "jjorv", "kkleth", "vlorbish", "quaxwood", "zzyrk", "plonth", "grubnix"]
OTHERS = [
    {"mention_id": row["mention_id"], "name": row["name"], "context": row["context"], "team": "AB"[number % 2]}
    for number, row in enumerate(PEOPLE[:24])
]
NAMELESS = {"mention_id": "kept", "context": "Signed for the parcel."}
REPAIR, REFRESH = ({"update": {"refresh_after": share}} for share in (1000, 0))


def table(*rows):
    """A categorical column keeps a value in its dictionary after the last row that has it is gone."""
    return pd.DataFrame(rows).astype({"team": "category"})


def pairs(*rows):
    return pd.DataFrame(rows, columns=["left", "right", "relation"])


def texts_of(file):
    """A file's bytes, and for Parquet also its cells, dictionaries and metadata, which are compressed or encoded."""
    yield file.read_bytes().decode("latin-1")
    if file.suffix == ".parquet":
        content = pq.read_table(file)
        yield repr((content.to_pylist(), content.schema.metadata))
        texts = [field.name for field in content.schema if field.type in (pa.string(), pa.large_string())]
        for column in pq.read_table(file, read_dictionary=texts).columns:
            if pa.types.is_dictionary(column.type):
                yield repr([chunk.dictionary.to_pylist() for chunk in column.chunks])


def traces_in(folder, traces=TRACES):
    """Each trace that is found in the run under `folder` or in its report, with the table or file that holds it."""
    cs.report(folder / "run", folder / "report.html")
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert {"manifest.json", "report.html"} < {file.name for file in files}
    texts = {file: "".join(texts_of(file)).lower() for file in files}
    return {(file.parent.name, file.name, trace) for file in files for trace in traces if trace in texts[file]}


@pytest.mark.parametrize("config", [REPAIR, REFRESH], ids=["repair", "refresh"])
@pytest.mark.parametrize("partner", [None, "kept", "m001"], ids=["alone", "naming its entity", "as an alias"])
def test_a_removed_mention_is_in_no_file(tmp_path, partner, config):
    known = pairs(("gone-7731", "m020", "different"), *[("gone-7731", partner, "same")] * bool(partner))
    first = cs.resolve(table(*OTHERS, NAMELESS, ERASED), constraints=known, out=tmp_path / "1/run")
    assert {trace for _, _, trace in traces_in(tmp_path / "1")} == set(TRACES)
    cs.update(first, remove=["gone-7731"], config=config, out=tmp_path / "2/run")
    assert traces_in(tmp_path / "2") == set()


def test_nor_when_its_entity_is_merged_and_it_is_in_the_batch_and_the_constraints(tmp_path):
    first = cs.resolve(table(*OTHERS, NAMELESS, ERASED), constraints=pairs(("gone-7731", "kept", "same")))
    known = pairs(("kept", "m001", "same"), ("m001", "m002", "same"), ("gone-7731", "m001", "same"))
    batch = table(ERASED, OTHERS[0] | {"mention_id": "new"})
    second = cs.update(first, batch, remove=["gone-7731"], constraints=known, config=REPAIR, out=tmp_path / "run")
    assert second.manifest["changes"]["merged"] and traces_in(tmp_path) == set()


def test_nor_in_a_run_that_takes_its_ids_from_one_that_had_it(tmp_path):
    cs.resolve(table(*OTHERS), ids_from=cs.resolve(table(*OTHERS, ERASED)), out=tmp_path / "run")
    assert traces_in(tmp_path) == set()


def test_nor_when_its_id_was_made_from_its_cells(tmp_path):
    first = cs.resolve(table(*OTHERS, ERASED).drop(columns="mention_id"))
    made = first.assignments["mention_id"].iloc[-1]
    cs.update(first, remove=[made], config=REPAIR, out=tmp_path / "run")
    assert traces_in(tmp_path, [*TRACES, made.lower()]) == set()


def test_nor_after_a_link(tmp_path):
    right = table(*({**row, "mention_id": f"r{number}"} for number, row in enumerate([*OTHERS, NAMELESS])))
    first = cs.link(table(*OTHERS, ERASED), right, constraints=pairs(("gone-7731", "r24", "same")))
    assert "gone-7731" in set(first.links["left_id"])
    cs.update(first, remove=["gone-7731"], side="left", config=REPAIR, out=tmp_path / "run")
    assert traces_in(tmp_path) == set()


def test_nor_among_the_edges(tmp_path):
    ends = [("m001", "m002", "knows"), ("gone-7731", "m003", "vlorbish"), ("m004", "Xqzvy Wwkpt", "knows")]
    first = cs.resolve(table(*OTHERS, ERASED), edges=pd.DataFrame(ends, columns=["source", "target", "relation"]))
    cs.update(first, remove=["gone-7731"], config=REPAIR, out=tmp_path / "run")
    assert traces_in(tmp_path) == set()


def test_nor_in_the_other_tables_of_graphrag(tmp_path):
    gone = [node_id("Ada Quill"), node_id("ADA QUILL")]
    first = resolved(write_graphrag(tmp_path / "index"), node_id)
    cs.update(first, remove=gone, config=REPAIR, out=tmp_path / "new/run")
    assert traces_in(tmp_path / "new", [*gone, "ada quill", "mainland"]) == set()


def test_the_history_says_which_entity_lost_a_mention_and_still_names_the_others(tmp_path):
    first = cs.resolve(table(*OTHERS, ERASED))
    erased, grown = (first.assignments["entity_id"].iloc[row] for row in (-1, 0))
    batch, known = table(OTHERS[0] | {"mention_id": "new"}), pairs(("new", "m001", "same"))
    cs.update(first, batch, remove=["gone-7731"], constraints=known, config=REPAIR, out=tmp_path / "run")
    moves = [tuple(row.values()) for row in rows_of(tmp_path / "run", "moves")]
    assert (None, erased, None) in moves and ("new", None, grown) in moves
    former = {row["entity_id"]: (row["name"], row["size"]) for row in rows_of(tmp_path / "run", "former_entities")}
    assert former[erased] == (None, 1) and former[grown][0] == first.entities.set_index("entity_id")["name"][grown]
