"""The bundled tables of mentions. Nothing here loads the rest of the API."""

import os
from pathlib import Path

from coref_spark.errors import InputError
from coref_spark.store import check_outside_runs

# Inside the package when it was installed from a wheel, and beside it in a checkout.
FOLDERS = (Path(__file__).parents[1] / "examples", Path(__file__).parents[2] / "examples")
TABLES = ("people", "customers")


def example(out: str | os.PathLike[str] | None = None, *, table: str = "people") -> str:
    """Write a small table of invented mentions, with their true entities, and return its path.

    `table` is "people", mentions in news, or "customers", records with duplicates. By default the file has that name.
    """
    if table not in TABLES:
        raise InputError(f'There is no example "{table}". Give "people" or "customers".')
    name = f"{table}.csv"
    path = Path(name if out is None else os.path.expanduser(out))
    check_outside_runs(str(path))
    rows = next(file for folder in FOLDERS for file in folder.glob(name)).read_bytes()
    if path.suffix.lower() != ".csv":
        raise InputError(f"--out {path}: the example is a CSV file. Give a name that ends in .csv.")
    if path.exists() and not (path.is_file() and path.read_bytes() == rows):
        raise InputError(f"{path} exists, and is not the example. Choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(rows)
    return str(path)
