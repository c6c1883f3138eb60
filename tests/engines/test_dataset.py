"""The contract of `coref_spark.engines.dataset`, on both engines."""

import errno
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from coref_spark.cli import main
from coref_spark.engines import spill as local_spill
from coref_spark.engines.local import shuffle as local_shuffle
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from tests.support.commands import EXAMPLE
from tests.support.commands import result as tables_of

NUMBERS = pa.table({"n": np.arange(1000), "key": np.arange(1000) % 7 - 3})
AWKWARD = pa.table(
    {
        "key": pa.array([-(2**63), 2**63 - 1]),
        "KEY": pa.array([2**64 - 1, None], pa.uint64()),
        "a.b": pa.array(["é\0", None], pa.large_string()),
        "a": pa.array([{"b": 255, "c d": ["x"]}, None], pa.struct([("b", pa.uint8()), ("c d", pa.list_(pa.string()))])),
        "`; c0": pa.array([b"\xff" * 3_000_000, b""], pa.large_binary()),
        "": pa.array([True, None]),
        "float": pa.array([1e-45, float("inf")], pa.float32()),
        "vector": pa.array([[1.5, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "list": pa.array([["a", None], None], pa.list_(pa.large_string())),
        "category": pa.array(["x", "x"]).dictionary_encode(),
        "day": pa.array([date(1500, 2, 28), None]),
        "moment": pa.array([1, None], pa.timestamp("ns", "Asia/Tokyo")),
        "naive": pa.array([datetime(2021, 3, 14, 2, 30), None]),
        "clock": pa.array([time(1, 2), None]),
        "span": pa.array([timedelta(3), None]),
        "price": pa.array([Decimal("1.25"), None]),
        "nothing": pa.nulls(2),
    }
)


def rows(table, by="n"):
    table = table if isinstance(table, pa.Table) else table.collect()
    return table.take(np.argsort(table[by].to_numpy())).to_pylist()


@pytest.mark.parametrize("id_bytes", [8, 1 << 30], ids=["picked", "shuffled"])
def test_groups_are_given_each_row_that_they_name_once(engine, id_bytes, monkeypatch):
    monkeypatch.setattr("coref_spark.engines.spark.dataset.ID_BYTES", id_bytes)
    rng, schema = np.random.default_rng(0), pa.schema([("n", pa.int64()), ("sum", pa.int64())])
    pairs = NUMBERS.rename_columns(["n", "own"]).append_column("partner", [rng.integers(-3, 200, len(NUMBERS))])
    others = pa.table({"id": np.arange(-3, 300), "square": np.arange(-3, 300) ** 2})

    def indexed(table):
        assert len(table["id"].unique()) == len(table)
        return dict(zip(*table.to_pydict().values(), strict=True))

    def added(squares, table):
        assert all(count > 140 for count in table["own"].value_counts().field("counts").to_pylist())
        return pa.table(
            [table["n"], [squares[row["own"]] + squares[row["partner"]] for row in table.to_pylist()]], schema=schema
        )

    found = engine.distribute(pairs, 90).map_groups_with(
        "own", "partner", engine.distribute(others, 50), indexed, added, schema
    )
    assert rows(found) == [{"n": row["n"], "sum": row["own"] ** 2 + row["partner"] ** 2} for row in pairs.to_pylist()]


def test_maps_selections_and_unions_chain(engine):
    def doubled(table):
        assert table.schema == pa.schema([("n", pa.int64())])
        return pa.table({"twice": pc.multiply(table["n"], 2).cast(pa.int32()), "n": table["n"]})

    schema = pa.schema([("twice", pa.int64()), ("n", pa.int64())])
    mapped = engine.distribute(NUMBERS).select("n").map(doubled, schema).select("n", "twice")
    more = engine.distribute(pa.table({"n": [-1], "twice": [5]}))
    shuffled = more.map_groups("n", lambda table: table, more.schema)
    everything = mapped.union(more).select("twice", "n").union(shuffled.select("twice", "n"))
    assert rows(everything) == [{"n": -1, "twice": 5}] * 2 + [{"n": n, "twice": 2 * n} for n in range(1000)]
    assert mapped.union(more).count() == 1001


@pytest.mark.parametrize(("held", "gathered"), [(0, 1 << 20), (0, 500), (1000, 500), (5000, 1)])
def test_a_shuffle_that_spills_keeps_every_row_and_every_group(monkeypatch, held, gathered):
    monkeypatch.setattr(local_spill, "HELD_BYTES", held)
    monkeypatch.setattr(local_shuffle, "SPILLED_BYTES", gathered)
    shuffled = LocalEngine(2).distribute(NUMBERS, 10).map_groups("key", lambda table: table, NUMBERS.schema)
    batches = list(shuffled.stream())
    assert rows(pa.concat_tables(batches)) == NUMBERS.to_pylist()
    assert sum(len(batch["key"].unique()) for batch in batches) == 7
    awkward = LocalEngine(2).distribute(AWKWARD, 1).map_groups("key", lambda table: table, AWKWARD.schema)
    assert awkward.collect().sort_by("key").equals(AWKWARD)


def test_a_run_that_holds_nothing_in_memory_is_the_same_run(monkeypatch, tmp_path, example_run):
    monkeypatch.setattr(local_spill, "HELD_BYTES", 0)
    monkeypatch.setattr(local_shuffle, "PARTITIONS", 3)
    assert main(["resolve", str(EXAMPLE), "--out", str(tmp_path / "run")]) == 0
    assert tables_of(tmp_path / "run") == tables_of(example_run)


def test_groups_are_whole_and_batches_are_bounded(engine):
    def sizes(table):
        assert table.nbytes < 32 << 20
        return table.group_by("key").aggregate([("key", "count")]).select(["key", "key_count"])

    def padded(table):
        return table.append_column("blob", pa.array([b"x" * 2000] * len(table), pa.large_binary()))

    keys = np.concatenate([np.random.default_rng(0).integers(-2000, 2000, 40_000), np.full(8000, 5)])
    dataset = engine.distribute(pa.table({"key": keys}))
    dataset = dataset.map(padded, dataset.schema.append(pa.field("blob", pa.large_binary())))
    counted = dataset.map_groups("key", sizes, pa.schema([("key", pa.int64()), ("key_count", pa.int64())]))
    expected = zip(*np.unique(keys, return_counts=True), strict=True)
    assert rows(counted, "key") == [{"key": key, "key_count": count} for key, count in expected]


@pytest.mark.parametrize("how", ["left", "inner", "anti"])
def test_joins(engine, how):
    labels = {-3: "a", 2: None, 99: "unused"}
    right = engine.distribute(pa.table({"label": list(labels.values()), "key": list(labels)}))
    left = NUMBERS.to_pylist()
    expected = {
        "left": [{**row, "label": labels.get(row["key"])} for row in left],
        "inner": [{**row, "label": labels[row["key"]]} for row in left if row["key"] in labels],
        "anti": [row for row in left if row["key"] not in labels],
    }
    for other in (right, right.map(lambda table: table, right.schema)):
        joined = engine.distribute(NUMBERS).join(other, "key", how).collect()
        assert (joined.schema.names, rows(joined)) == (list(expected[how][0]), expected[how])


def test_a_dataset_joins_with_itself(engine):
    numbers = engine.distribute(NUMBERS).map_groups("n", lambda table: table, NUMBERS.schema).cache()
    assert rows(numbers.select("n").join(numbers, "n")) == rows(NUMBERS)


@pytest.mark.parametrize(("size", "dtype"), [(10, np.int64), (4_000_003, np.int32)])
def test_sums(engine, size, dtype):
    def add(table, total):
        np.add.at(total, -table["n"].to_numpy() * 4001 % size, table["key"].to_numpy())

    add(NUMBERS, expected := np.zeros(size, dtype))
    total = engine.distribute(NUMBERS).sum(add, size, dtype)
    assert total.dtype == dtype and np.array_equal(total, expected)


def test_any_column_name_and_type_survives_shuffles_and_files(engine, tmp_path):
    def checked(table, schema=AWKWARD.schema):
        assert table.schema == schema
        return table

    keys = engine.distribute(AWKWARD).select("key").map(lambda table: table, pa.schema([("key", pa.int64())]))
    dataset = keys.join(engine.distribute(AWKWARD).map_groups("key", checked, AWKWARD.schema), "key")
    written = dataset.write(str(tmp_path / "a b%20"))
    for result in (written.collect(), written.map(checked, AWKWARD.schema).collect()):
        assert result.schema == AWKWARD.schema
        assert result.take(np.argsort(result["key"].to_numpy())).combine_chunks().equals(AWKWARD)
    assert pq.read_table(tmp_path / "a b%20").schema.names == AWKWARD.schema.names
    assert rows(engine.read_parquet(str(tmp_path / "a b%20")).select("a.b", "key"), "key")[0]["a.b"] == "é\0"


def test_an_empty_dataset_calls_no_function_and_is_written_with_its_schema(engine, tmp_path):
    def never(*_):
        raise AssertionError("called on no rows")

    empty = engine.distribute(NUMBERS.slice(0, 0)).map(never, NUMBERS.schema).map_groups("key", never, NUMBERS.schema)
    written = empty.write(str(tmp_path))
    assert pq.read_table(tmp_path).equals(NUMBERS.slice(0, 0))
    assert (written.count(), list(written.stream()), written.collect(5).schema) == (0, [], NUMBERS.schema)
    assert written.sum(never, 2).tolist() == [0, 0]


def test_writing_replaces_and_the_other_engine_reads_it(engine, tmp_path):
    table = NUMBERS.append_column("text", NUMBERS["n"].cast(pa.string()))
    LocalEngine(threads=4).distribute(table, 100).write(str(tmp_path))
    read = engine.read_parquet(str(tmp_path))
    assert (read.schema.field("text").type, read.count(), rows(read)) == (pa.large_string(), 1000, rows(table))
    engine.distribute(table.slice(0, 3)).write(str(tmp_path))
    assert rows(LocalEngine().read_parquet(str(tmp_path))) == rows(table.slice(0, 3))


def test_cached_rows_are_computed_once(engine):
    def noisy(table):
        return table.set_column(1, "key", pa.array(np.random.default_rng().integers(1 << 62, size=len(table))))

    cached = engine.distribute(NUMBERS).map(noisy, NUMBERS.schema).cache()
    assert rows(cached) == rows(cached.map(lambda table: table, NUMBERS.schema))


def test_streams_and_limits(engine):
    dataset = engine.distribute(NUMBERS, 300).map(lambda table: table.filter(pc.field("n") >= 300), NUMBERS.schema)
    tables = list(dataset.stream())
    assert all(map(len, tables)) and rows(pa.concat_tables(tables)) == rows(NUMBERS.slice(300))
    assert [len(set(dataset.collect(limit)["n"].to_pylist())) for limit in (0, 5, 450, 9999)] == [0, 5, 450, 700]


def test_small_batches_stay_apart(engine):
    lengths = engine.distribute(NUMBERS.slice(0, 5), 2).map(
        lambda table: pa.table({"n": [len(table)]}), pa.schema([("n", pa.int64())])
    )
    assert sorted(lengths.collect()["n"].to_pylist()) == [1, 2, 2]


def test_threads_run_jobs_with_shared_values_at_once(engine):
    cached = engine.distribute(NUMBERS).cache()

    def job(factor):
        weights = engine.share(np.full(10 ** (2 + factor), factor))
        return cached.sum(lambda table, total: np.add.at(total, [0] * len(table), weights.value[-1]), 1)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(1, 5))) == [1000, 2000, 3000, 4000]


@pytest.mark.parametrize("error", [InputError('a.csv, row 3: "é"\nis bad.'), OSError(errno.ENOSPC, "No space")])
def test_a_known_failure_in_a_function_reaches_the_driver_as_itself(engine, error):
    def failing(table):
        raise error

    dataset = engine.distribute(NUMBERS).map(failing, NUMBERS.schema)
    with pytest.raises(type(error)) as raised:
        dataset.map_groups("key", lambda table: table, NUMBERS.schema).cache()
    assert raised.value.args == error.args


def test_a_missing_catalog_table_is_bad_input(engine):
    with pytest.raises(InputError, match="no_such_table"):
        engine.read_catalog("no_such_table")
