"""The hashed counts of a run, which a guessed word or name could be checked against."""

import pyarrow as pa

import coref_spark as cs
from benchmarks.synthetic import chunks
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import tally_names, tally_terms
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run

ROWS = pa.concat_tables(chunks(300)).drop_columns("entity_id")


def row(mention_id, name, context):
    return pa.table({"mention_id": [mention_id], "name": [name], "context": [context]})


def test_no_count_exceeds_that_of_the_rows_that_are_left_however_the_others_came_and_went(tmp_path):
    first, second = ROWS["mention_id"][:2].to_pylist()
    steps = [
        {"mentions": row("late", "Ottoline Farthing", "keeps bees at Wrenfield")},
        {"mentions": row(second, "Barnaby Quill", "sells zithers")},
        {"remove": pa.table({"mention_id": [first, "late"]})},
    ]
    cs.resolve(ROWS, out=tmp_path / "0")
    for number, step in enumerate(steps):
        updated = cs.update(tmp_path / str(number), out=tmp_path / str(number + 1), **step)
        assert not updated.manifest["update"]["refreshed"]
    stored = StoredRun.open(LocalEngine(), open_run(str(tmp_path / "3")))
    kept, reader = stored.statistics(), stored.job().reader
    left = prepare(stored.table("mentions"), reader)
    recounted = tally_terms(left, reader, len(kept.terms)), tally_names(left, len(kept.names))[0]
    for counts, exact in zip((kept.terms, kept.names), recounted, strict=True):
        assert (counts <= exact).all() and counts.sum() > 0.98 * exact.sum()
