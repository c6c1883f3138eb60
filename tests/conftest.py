"""One Spark session for the whole suite, and the two engines."""

import os

import pytest

from coref_spark.cli import main
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.spark import SparkSettings
from tests.support.commands import EXAMPLE

collect_ignore = ["hosts"]  # unless they are named, as ./run test-hosts does


@pytest.fixture(scope="session")
def spark():
    """A SparkSession. COREF_SPARK_TEST_MASTER names another master, such as a Connect server."""
    from coref_spark.engines.spark.session import open_session

    settings = SparkSettings(conf={"spark.driver.memory": "1g", "spark.sql.shuffle.partitions": "2"})
    master = os.environ.get("COREF_SPARK_TEST_MASTER", "local[2]")
    with open_session(master, settings if master.startswith("local") else SparkSettings()) as session:
        yield session


@pytest.fixture
def spark_engine(spark, tmp_path_factory):
    from coref_spark.engines.spark.engine import SparkEngine

    engine = SparkEngine(spark)
    engine.use_scratch(str(tmp_path_factory.mktemp("scratch")))
    return engine


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    return LocalEngine() if request.param == "local" else request.getfixturevalue("spark_engine")


@pytest.fixture(scope="session")
def example_run(tmp_path_factory):
    """The example, resolved in process. Copy it before changing it."""
    out = tmp_path_factory.mktemp("example") / "run"
    assert main(["resolve", str(EXAMPLE), "--out", str(out), "--quiet"]) == 0
    return out


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
