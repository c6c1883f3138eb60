"""How the time and memory of reading mentions grow with document length and column count.

python -m benchmarks.speed.reading
"""

import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.input import InputSettings
from coref_spark.tables.writing import write_table

ROWS = 2000
SHAPES = {"usual": (800, 10), "documents x10": (8000, 10), "columns x10": (800, 100)}


def table(words: int, columns: int) -> pa.Table:
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(letters) for letters in rng.choice(list("aeioubdklmnrst"), (5000, 5))])

    def texts(length: int) -> list[str]:
        return [" ".join(row) for row in rng.choice(vocabulary, (ROWS, length)).tolist()]

    others = {f"field {number}": texts(1 + number % 4) for number in range(columns)}
    return pa.table({"name": texts(2), "document": texts(words), **others})


def measure(path: str, small: str) -> tuple[float, int]:
    """CPU seconds and Arrow's peak memory, in a process of its own, after a small file has loaded the kernels."""
    read_mentions(LocalEngine(), small, InputSettings())
    start = time.process_time()
    read_mentions(LocalEngine(), path, InputSettings())
    return time.process_time() - start, pa.default_memory_pool().max_memory()


def main() -> None:
    print("| Format | Shape | Rows as Arrow, MB | CPU seconds | Peak Arrow memory, MB |\n|---|---|---|---|---|")
    tables = {name: table(*shape) for name, shape in SHAPES.items()}
    with tempfile.TemporaryDirectory() as folder:
        for extension in ("parquet", "csv", "jsonl"):
            small, path = (str(Path(folder, f"{name}.{extension}")) for name in ("small", "large"))
            for name, rows in tables.items():
                write_table(LocalEngine().distribute(rows[:5]), small)
                write_table(LocalEngine().distribute(rows), path)
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    seconds, peak = pool.apply(measure, (path, small))
                print(f"| {extension} | {name} | {rows.nbytes / 1e6:.0f} | {seconds:.2f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main()
