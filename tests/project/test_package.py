"""The package as users install it. These need a package index: `./run test-deployments`."""

import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest

from coref_spark import __version__
from tests.support.commands import EXAMPLE, ROOT, result

pytestmark = pytest.mark.deployment
UV = [sys.executable, "-m", "uv", "--quiet"]
ON_LOWEST = [str(next(ROOT.glob(f"tests/*/test_{name}.py"))) for name in ("tables", "writing", "api", "vectors")]
ON_LOWEST.append("tests/extraction")


def call(*command, folder):
    outside = {name: value for name, value in os.environ.items() if not re.match("PYTHONPATH|(PY)?SPARK_", name)}
    ran = subprocess.run(list(map(str, command)), cwd=folder, env=outside, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture
def programs(tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", "venv", folder=tmp_path)
    return tmp_path / "venv" / "bin"


def built(form, folder):
    if form == "git":
        return f"git+{ROOT.as_uri()}"
    call(*UV, "build", f"--{form}", "--python", sys.executable, "--out-dir", "dist", ROOT, folder=folder)
    return next((folder / "dist").glob("coref_spark-*"))


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_it_installs_and_runs_outside_the_checkout(form, programs, tmp_path, example_run):
    python, command = programs / "python", programs / "coref-spark"
    call(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", built(form, tmp_path), folder=tmp_path
    )
    (site,) = programs.parent.glob("lib/*/site-packages")
    (installed,) = metadata.distributions(name="coref-spark", path=[str(site)])
    # Spark is most of the download, and no part of this job. This numba finds its kernels compiled already.
    needs = [need for need in installed.requires if "extra ==" not in need and not need.startswith("pyspark")]
    pins = [f"{name}=={metadata.version(name)}" for name in ("numba", "numpy")]
    call(*UV, "pip", "install", "--python", python, *needs, *pins, folder=tmp_path)

    assert call(command, "--version", folder=tmp_path).split() == ["coref-spark", __version__]
    call(command, "example", folder=tmp_path)
    call(command, "resolve", "people.csv", "--out", "run", "--config", "laptop", folder=tmp_path)
    assert (tmp_path / "people.csv").read_bytes() == EXAMPLE.read_bytes()
    assert result(tmp_path / "run") == result(example_run)

    package = site / "coref_spark"
    data = [
        file.relative_to(ROOT) for file in (ROOT / "coref_spark").rglob("*.*") if file.suffix not in (".py", ".pyc")
    ]
    assert all((site / file).is_file() for file in data) and (package / "py.typed").is_file()
    assert {file.name for file in (package / "conf").iterdir()} == {file.name for file in (ROOT / "conf").iterdir()}
    assert os.access(package / "engines" / "spark" / "jdk" / "bin" / "java", os.X_OK)
    assert "Apache License" in installed.read_text("licenses/LICENSE")


def test_the_lowest_versions(programs, tmp_path):
    python, lowest = programs / "python", ["--resolution", "lowest-direct", "--only-binary", "numpy,scipy,pandas,lxml"]
    call(*UV, "pip", "install", "--python", python, *lowest, "-r", "pyproject.toml", "--extra", "topics", folder=ROOT)
    call(*UV, "pip", "install", "--python", python, "pytest", "hypothesis", "openpyxl", "polars", folder=tmp_path)
    found = {
        package.name.lower(): package.version
        for package in metadata.distributions(path=list(map(str, programs.parent.glob("lib/*/site-packages"))))
    }
    for need in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        if ";" in need:  # a cap for another platform
            continue
        name, least = need.partition(",")[0].split(">=")
        assert f"{found[name]}.".startswith(f"{least}."), (
            f"{need} is declared, but {found[name]} is the lowest that fits"
        )
    call(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not spark", *ON_LOWEST, folder=ROOT)
