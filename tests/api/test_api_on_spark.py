"""Spark DataFrames through the API and through a pyspark.ml Pipeline."""

import gc
import json
import re
from types import SimpleNamespace

import pandas as pd
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame

import coref_spark as cs
from coref_spark.engines.spark.engine import SparkEngine
from coref_spark.ml import EntityResolver, EntityResolverModel
from coref_spark.settings.spark import SparkSettings
from tests.support.commands import EXAMPLE, ROOT, result

FEW = pyarrow.csv.read_csv(EXAMPLE).select(["mention_id", "name", "context", "entity_id"])[:24]
STORED_MODEL = ROOT / "tests" / "fixtures" / "format-1" / "model.json"
QUICK = {"rounds": {"most": 1}, "train": {"passes": 1, "rounds": 1, "folds": 2, "search_steps": 0}}


@pytest.fixture
def frame(spark):
    return spark.createDataFrame([tuple(row.values()) for row in FEW.to_pylist()], FEW.column_names)


def test_a_spark_frame_stays_in_its_session(spark, frame):
    before, here = spark.sql("SET").collect(), cs.resolve(FEW, config=QUICK)
    run = cs.resolve(frame, config=QUICK)
    assert result(run.path) == result(here.path) and run.manifest["engine"].startswith("Spark")
    assignments, matches = run.assignments, cs.lookup(run, "Siobhan O'Malley")
    del run
    gc.collect()
    assert isinstance(assignments, DataFrame) and assignments.sparkSession is spark
    assert [row.asDict() for row in assignments.sort("mention_id").collect()] == here.assignments.to_pylist()
    assert [row.asDict() for row in matches.collect()] == cs.lookup(here, "Siobhan O'Malley").to_pylist() != []
    assert cs.evaluate(here, frame) == cs.evaluate(here, FEW)
    assert cs.load(here.path, spark=spark).rows.columns[-3:] == ["entity_id", "entity_name", "confidence"]
    assert spark.sql("SET").collect() == before


def test_a_cluster_needs_a_shared_folder(frame, monkeypatch):
    monkeypatch.setattr(SparkEngine, "is_on_one_machine", False)
    with pytest.raises(cs.InputError, match="Give out="):
        cs.resolve(frame)


def test_a_call_on_a_cluster_leaves_nothing_cached_even_if_it_fails(spark, frame, monkeypatch, tmp_path):
    monkeypatch.setattr(SparkEngine, "is_on_one_machine", False)
    cache = spark._jsparkSession.sharedState().cacheManager()
    cs.resolve(frame, out=tmp_path / "run", config=QUICK)
    assert cache.isEmpty()
    with pytest.raises(cs.InputError, match="differs in input"):
        cs.resolve(frame.limit(5), out=tmp_path / "run", config=QUICK)
    assert cache.isEmpty()


@pytest.fixture
def serverless(spark, monkeypatch):
    """A session of many machines that, like Databricks serverless, refuses to keep rows."""

    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute.")

    monkeypatch.setattr(SparkEngine, "is_on_one_machine", False)
    for method in ("persist", "cache", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(type(spark.range(1)), method, refuse)


def test_a_session_that_refuses_to_persist_gives_the_same_run(frame, serverless, tmp_path):
    run = cs.resolve(frame, out=tmp_path / "run", config=QUICK)
    assert result(run.path) == result(cs.resolve(FEW, config=QUICK).path) and run.rows.count() == len(FEW)


def test_a_scratch_folder_serves_from_the_start_and_is_left_empty(spark, frame, serverless, tmp_path):
    with pytest.raises(cs.InputError, match=r"Set spark\.scratch"):
        cs.train(frame)
    engine = SparkEngine(spark, SparkSettings(scratch=str(tmp_path)))
    cached = engine.from_frame(frame).cache()
    assert engine.can_cache and cached.count() == len(FEW) and list(tmp_path.glob("*/*/*"))
    engine.close()
    assert not list(tmp_path.iterdir())


def test_a_pipeline_is_fitted_saved_and_loaded_and_leaves_none_of_its_input(frame, tmp_path, monkeypatch):
    at_exit = []
    monkeypatch.setattr("coref_spark.ml.atexit", SimpleNamespace(register=lambda *call: at_exit.append(call)))
    frame = frame.toDF("id", "full.name", "context", "truth").selectExpr("*", "length(context) AS length")
    columns = {"idCol": "id", "nameCol": "full.name", "labelCol": "truth", "inputCols": ["context", "truth"]}
    resolver = EntityResolver(**columns, config=QUICK, workDir=str(tmp_path / "runs"))
    Pipeline(stages=[VectorAssembler(inputCols=["length"], outputCol="features"), resolver]).save(f"{tmp_path}/plan")
    Pipeline.load(f"{tmp_path}/plan").fit(frame).save(f"{tmp_path}/fitted")
    fitted, model = PipelineModel.load(f"{tmp_path}/fitted"), cs.train(FEW, config=QUICK)
    assert fitted.stages[1].getOrDefault("model")["weights"] == model.weights
    assert all(json.loads(file.read_text()) for file in (tmp_path / "fitted").rglob("part-*"))

    found = fitted.transform(frame)
    assert found.columns == [*frame.columns, "features", "prediction", "confidence"]
    expected = cs.resolve(FEW, model=model).assignments["entity_id"].to_pylist()
    assert [row.prediction for row in found.sort("id").collect()] == expected
    (left,) = (tmp_path / "runs").glob("*/*")
    cells = {cell for column in pq.read_table(left).to_pydict().values() for cell in column}
    assert left.name == "predictions" and not cells & {cell for row in frame.collect() for cell in row}
    for delete, *arguments in at_exit:
        delete(*arguments)
    assert not list((tmp_path / "runs").iterdir())


def test_the_manual_s_pipeline_needs_neither_labels_nor_ids(frame, tmp_path, monkeypatch):
    pipeline = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[-1]
    mentions = frame.select("name", "context").where("name LIKE '%Malley'")
    monkeypatch.chdir(tmp_path)
    exec(pipeline, names := {"mentions": mentions.union(mentions), "folder": str(tmp_path)})
    found = pd.DataFrame(names["resolved"].collect(), columns=names["resolved"].columns)
    assert len(found) == 2 * mentions.count() and found["prediction"].notna().all()


def test_parameters_are_set_as_on_spark_s_own_stages():
    stage = EntityResolverModel(workDir=None).setNameCol("who").setSeed(3).setModel(cs.Model.load(STORED_MODEL))
    assert (stage.getNameCol(), stage.getWorkDir(), stage.setSeed(None).getSeed()) == ("who", None, 0)
    assert stage.getModel()["weights"] == cs.Model.load(STORED_MODEL).weights
    with pytest.raises(cs.InputError, match="takes a Spark DataFrame"):
        stage.transform(FEW.to_pandas())


def test_mistaken_parameters(frame):
    with pytest.raises(cs.InputError, match="no parameter nameColumn"):
        EntityResolver(nameColumn="name")
    with pytest.raises(cs.InputError, match="Set labelCol"):
        EntityResolver(labelCol="truth").fit(frame)
    with pytest.raises(cs.InputError, match="another predictionCol"):
        EntityResolverModel(predictionCol="entity_id").transform(frame)
