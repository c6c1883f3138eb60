"""The bundled examples. Nothing here loads the rest of the API."""

import os
from pathlib import Path

from coref_spark.errors import InputError
from coref_spark.store import check_outside_runs

# Inside the package when it was installed from a wheel, and beside it in a checkout.
FOLDERS = (Path(__file__).parents[1] / "examples", Path(__file__).parents[2] / "examples")
EXAMPLES = {"people": "people.csv", "customers": "customers.csv", "articles": "articles"}


def example(out: str | os.PathLike[str] | None = None, *, table: str = "people") -> str:
    """Write a small invented input, by default under its own name, and return its path.

    `table` is "people", mentions in news, "customers", records with duplicates, or "articles", a folder of documents.
    """
    if table not in EXAMPLES:
        raise InputError(f'There is no example "{table}". Give "people", "customers" or "articles".')
    source = next(found for folder in FOLDERS for found in folder.glob(EXAMPLES[table]))
    path = Path(source.name if out is None else os.path.expanduser(out))
    check_outside_runs(str(path))
    if source.is_file() and path.suffix.lower() != ".csv":
        raise InputError(f"--out {path}: the example is a CSV file. Give a name that ends in .csv.")
    files = {path / file.name: file for file in source.iterdir()} if source.is_dir() else {path: source}
    differs = any(copy.is_file() and copy.read_bytes() != file.read_bytes() for copy, file in files.items())
    if differs or (path.exists() and path.is_dir() != source.is_dir()):
        raise InputError(f"{path} exists, and is not the example. Choose another --out.")
    for copy, file in files.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    return str(path)
