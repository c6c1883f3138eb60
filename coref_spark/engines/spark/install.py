"""Finding PySpark, the installed one or else the platform's own, and checking that it suits the Spark beside it."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from coref_spark.errors import InputError

OLDEST = (3, 5)


def find_pyspark() -> None:
    """Make `pyspark` importable. Without an installed one, that of SPARK_HOME is taken, as spark-submit takes it."""
    if not find_spec("pyspark") and (home := os.environ.get("SPARK_HOME")):
        sys.path += map(str, sorted(Path(home, "python", "lib").glob("*.zip")))
    if not find_spec("pyspark"):
        raise InputError(
            "--master needs PySpark, which is neither installed nor in SPARK_HOME. Set SPARK_HOME to your Spark's "
            "folder, or run `pip install pyspark`, or drop --master to run in this process."
        )


def check_spark_home() -> None:
    """PySpark starts the JVM of SPARK_HOME whatever its version, and then fails on some method that it lacks."""
    if not (home := os.environ.get("SPARK_HOME")):
        return
    if not Path(home, "bin", "spark-submit").is_file():
        raise InputError(f"SPARK_HOME is {home}, which has no bin/spark-submit. Set it to Spark's folder, or unset it.")
    for jar in Path(home, "jars").glob("spark-core_*-*.jar"):
        check_version(jar.stem.split("-", 2)[2], f"SPARK_HOME ({home})", "unset SPARK_HOME, or ")


def check_version(version: str, origin: str, other_cure: str = "") -> None:
    import pyspark

    if (release := _release(version)) < OLDEST:
        raise InputError(f"{origin} has Spark {version}, and coref-spark needs 3.5 or later. Use a newer Spark.")
    if release != _release(pyspark.__version__):
        raise InputError(
            f"{origin} has Spark {version}, but the installed PySpark is {pyspark.__version__}, and they must match. "
            f"Either {other_cure}run `pip uninstall pyspark` to use the platform's own, "
            f"or `pip install 'pyspark=={release[0]}.{release[1]}.*'`."
        )


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))
