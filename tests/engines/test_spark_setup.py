"""What stands between an install and a first task: which Spark is found, its options, and its kernels."""

import socket
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from unittest.mock import MagicMock

import pyspark
import pytest

from coref_spark.engines.spark import cluster as spark_cluster
from coref_spark.engines.spark import install as spark_install
from coref_spark.engines.spark import kernels as spark_kernels
from coref_spark.engines.spark import session as spark_session
from coref_spark.engines.spark.cluster import Cluster
from coref_spark.engines.spark.install import check_spark_home
from coref_spark.errors import InputError
from coref_spark.kernels.compiler import cache_folder
from coref_spark.settings.spark import SparkSettings
from scripts.cluster import SPARK_HOME
from tests.support.commands import EXAMPLE, ROOT, coref_spark, python
from tests.support.nights import install_dag


def spark_home(folder, version):
    for name in ("bin/spark-submit", f"jars/spark-core_2.12-{version}.jar"):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).touch()
    return str(folder)


def without_pyspark(folder, code, home):
    """Run code where every package but PySpark and Py4J is installed."""
    for entry in Path(pyspark.__file__).parent.parent.iterdir():
        if not entry.name.startswith(("pyspark", "py4j")):
            (folder / entry.name).symlink_to(entry)
    return python("-S", "-c", f"import sys; sys.path.append({str(folder)!r}); {code}", environment={"SPARK_HOME": home})


def test_a_spark_home_of_another_version_is_one_message(tmp_path):
    environment = {"SPARK_HOME": spark_home(tmp_path / "spark", "9.1.2-amzn-0")}
    ran = coref_spark("resolve", EXAMPLE, "--out", tmp_path / "run", "--master", "local", environment=environment)
    assert ran.returncode == 2 and "Traceback" not in ran.stderr
    assert all(part in ran.stderr for part in ("9.1.2", pyspark.__version__, "unset SPARK_HOME", "pyspark==9.1.*"))


def test_only_the_minor_version_of_spark_home_must_match(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_HOME", spark_home(tmp_path / "patched", pyspark.__version__.rpartition(".")[0] + ".99"))
    check_spark_home()
    for home, cause in (
        (spark_home(tmp_path / "old", "3.4.1"), "3.5 or later"),
        (str(tmp_path), "no bin/spark-submit"),
    ):
        monkeypatch.setenv("SPARK_HOME", home)
        with pytest.raises(InputError, match=cause):
            check_spark_home()


def test_without_pyspark_that_of_spark_home_is_taken(tmp_path):
    code = "from coref_spark.engines.spark.install import find_pyspark as f; f(); import pyspark; print(pyspark)"
    ran = without_pyspark(tmp_path, code, str(SPARK_HOME))
    assert str(SPARK_HOME / "python" / "lib" / "pyspark.zip") in ran.stdout, ran.stderr


def test_with_no_spark_at_all_the_message_says_how_to_get_one(tmp_path):
    arguments = ["resolve", str(EXAMPLE), "--out", str(tmp_path / "run"), "--master", "local"]
    ran = without_pyspark(tmp_path, f"from coref_spark.cli import main; sys.exit(main({arguments}))", "")
    assert ran.returncode == 2 and "pip install pyspark" in ran.stderr, ran.stderr


def test_the_requirements_for_a_platform_leave_spark_out():
    needs = python(ROOT / "run", "requirements").stdout
    assert "pyarrow" in needs and "pyspark" not in needs


@pytest.mark.parametrize(("sockets", "enabled"), [(socket, "true"), (SimpleNamespace(), "false")])
def test_unix_sockets_are_used_only_where_python_has_them(sockets, enabled, monkeypatch):
    monkeypatch.setattr(spark_session, "socket", sockets)
    monkeypatch.setattr(spark_session, "java_environment", dict)
    monkeypatch.setattr(spark_session, "SparkSession", sessions := MagicMock())
    sessions.getActiveSession.return_value = None
    with spark_session.open_session("local[2]", SparkSettings()):
        conf = sessions.builder.master().config.call_args.kwargs["map"]
    assert conf["spark.python.unix.domain.socket.enabled"] == enabled


def test_a_platform_s_subclass_of_the_connect_session_is_remote():
    from pyspark.sql.connect.session import SparkSession

    class PlatformSession(SparkSession):
        def __init__(self):
            """It connects to nothing."""

    cluster = Cluster(PlatformSession(), SparkSettings())
    assert cluster.context is None and not cluster.is_on_one_machine


def test_windows_is_not_given_a_java_that_needs_bash(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr(spark_install, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(InputError, match="set JAVA_HOME, or drop --master"):
        spark_install.java_environment()


def test_a_long_wait_is_explained_once_there_is_a_reason(monkeypatch):
    monkeypatch.setattr(spark_cluster, "PATIENCE_SECONDS", 0.001)
    said, warned, reasons = [], Event(), iter([None, None, "no executor"])
    monkeypatch.setattr(spark_cluster.log, "warning", lambda _, reason: (said.append(reason), warned.set()))
    with spark_cluster.saying_why(reasons.__next__):
        assert warned.wait(60)
    assert said == ["no executor"]


@pytest.fixture
def sent(example_run, tmp_path):
    """A folder with the driver's archive, and an executor's empty cache."""
    spark_kernels.packed_kernels(tmp_path)
    (cached := tmp_path / "cached").mkdir()
    return tmp_path, cached


def test_an_executor_keeps_the_modules_that_it_has_compiled_itself(sent):
    received, cached = sent
    spark_kernels.unpack_kernels(received, cached)
    own, *others = sorted(cached.iterdir())
    assert others and all((cache_folder() / module.name).is_dir() for module in others)
    for file in own.iterdir():
        file.write_bytes(b"its own")
    spark_kernels.unpack_kernels(received, cached)
    assert {file.read_bytes() for file in own.iterdir()} == {b"its own"}


def test_an_executor_with_another_processor_takes_no_kernels(sent):
    code = "from coref_spark.engines.spark.kernels import *; unpack_kernels(*map(Path, sys.argv[1:]))"
    ran = python("-c", code, *sent, environment={"NUMBA_CPU_NAME": "generic"})
    assert ran.returncode == 0 and not list(sent[1].iterdir()), ran.stderr


def test_installing_the_dag_leaves_airflow_s_own_ignore_file(tmp_path):
    (ignored := tmp_path / "dags" / ".airflowignore").parent.mkdir()
    ignored.write_text("drafts/")
    install_dag(tmp_path)
    assert ignored.read_text() == "drafts/" and (tmp_path / "dags" / "coref_nightly" / ".airflowignore").exists()
    assert (tmp_path / "dags" / "coref_spark_nightly.py").exists()
