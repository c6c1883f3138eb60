"""Warnings reach Python's users through `warnings`, and the command's users once."""

import logging
import warnings
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import coref_spark as cs
from coref_spark.cli import main
from coref_spark.engines.local.engine import LocalEngine
from tests.support.commands import python

log = logging.getLogger("coref_spark.tables")
REPEATED = pa.table({"mention_id": ["a", "a", "b"], "name": ["Ada King", "Ada King", "Bo Lind"]})


def test_a_warning_is_of_our_category_and_points_at_the_caller():
    with pytest.warns(cs.CorefWarning, match="count once: 1") as caught:
        run = cs.resolve(REPEATED)
    with pytest.warns(cs.CorefWarning, match="get no entity: 1") as by_method:
        run.annotate(pa.table({"mention_id": ["b", "c"], "name": ["Bo Lind", "Cy"]}))
    assert [each.filename for each in (*caught, *by_method)] == [__file__, __file__]


def test_a_script_that_sets_nothing_up_sees_the_warning_of_each_call_once():
    code = "import logging, coref_spark\nfor _ in 'ab': logging.getLogger('coref_spark.tables').warning('Odd rows.')"
    assert python("-c", code).stderr.count("CorefWarning: Odd rows.") == 2


def test_as_an_error_it_stops_the_call_before_a_run_is_written(tmp_path):
    with warnings.catch_warnings(action="error", category=cs.CorefWarning), pytest.raises(cs.CorefWarning):
        cs.resolve(REPEATED, out=tmp_path / "run")
    assert not (tmp_path / "run/manifest.json").exists()


def test_a_worker_thread_warns_too():
    with pytest.warns(cs.CorefWarning, match="Odd") as caught, ThreadPoolExecutor(1) as pool:
        pool.submit(LocalEngine().run, [lambda: log.warning("Odd rows.")]).result()
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error", category=cs.CorefWarning), pytest.raises(cs.CorefWarning):
        LocalEngine(threads=2).run([lambda: log.warning("Odd rows.")] * 2)


def test_the_command_shows_it_once_and_python_s_come_back_afterwards(tmp_path, capsys, recwarn):
    (tmp_path / "a.csv").write_text("mention_id,name\na,Ada King\na,Ada King\n")
    assert main(["resolve", str(tmp_path / "a.csv"), "--out", str(tmp_path / "run")]) == 0
    assert capsys.readouterr().err.count("count once: 1") == 1 and not recwarn
    log.warning("Odd rows.")
    assert recwarn.pop(cs.CorefWarning)


@pytest.mark.spark
def test_a_warning_on_an_executor_reaches_the_driver_once(spark_engine):
    def warn(table):
        logging.getLogger("coref_spark.tables").warning("Odd rows.")
        return table

    if spark_engine.name.endswith("Connect"):
        pytest.skip("Spark Connect has no accumulators")
    rows = spark_engine.distribute(REPEATED, 1)
    with pytest.warns(cs.CorefWarning, match="Odd rows") as caught:
        rows.map(warn, rows.schema).cache()
        rows.map(warn, rows.schema).collect()
    assert [each.category for each in caught].count(cs.CorefWarning) == 1
