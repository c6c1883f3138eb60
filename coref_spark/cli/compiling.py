"""The kernels of the later stages are loaded, or on a first run compiled, while the input is being read."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from coref_spark.candidates.pairs import find_pairs
from coref_spark.columns.column import Column
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.fields import lay_out
from coref_spark.kernels.parts import BAG, NAME, TOKEN, VALUE, WORD, indexed
from coref_spark.kernels.subtrees import Units
from coref_spark.rounds.rows import SUBTREES, Subtrees, search_columns
from coref_spark.rounds.selection import cut_at_threshold, select_nodes
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.sampler.job import Job
from coref_spark.sampler.stars import score_stars, stars_of
from coref_spark.scoring.comparing import compare_parts
from coref_spark.settings import Settings


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """A thread loads them, or a second process compiles them. One that is not cached in time is compiled here too."""
    folders = [cast(Any, kernel).stats.cache_path for kernel in (run_chains, score_stars, merge_greedily)]
    if os.cpu_count() == 1 or not all(folders):
        yield
        return
    if all(any(Path(folder).glob("*.nbi")) for folder in folders):
        with ThreadPoolExecutor(1) as loader:
            loader.submit(compile_sampler, merging=True)
            yield
        return
    # With -P, a file in the user's folder is not imported in place of a library.
    command, path = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | path) as helper:
        try:
            yield
        finally:
            helper.kill()


def compile_sampler(merging: bool = False) -> None:
    """Call the kernels on next to nothing, in the order in which a run needs them.

    A first run reaches the greedy start before a second process could have compiled it, so that leaves out `merging`.
    """
    settings, none, starts = Settings(), np.zeros(0, np.int64), np.zeros(1, np.int64)
    job = Job(lay_out((Column("name", "name"),), settings.features), settings, {}, 0, 0)
    parts = indexed(np.zeros((0, len(job.layout)), BAG), *(np.zeros(0, kind) for kind in (TOKEN, NAME, WORD, VALUE)))
    units = Units(starts, none, none, np.zeros(0, np.float32))
    if merging:
        compare_parts(parts, none, none, job.scorer())
        merge_greedily(parts, units, job.scorer(), 1)
    run_chains(parts, units, job.scorer(), job.schedule(), none)
    subtrees = Subtrees.read(SUBTREES.empty_table(), len(job.layout))
    subtrees.regrouped(units, np.zeros(0, bool), 1, job.layout.summary_limits())
    search_columns(job.layout, parts, starts)
    namesake = {"size": 1, "pending": True, "clash": 0, "keys": bytes(8)}
    namesakes = pa.Table.from_pylist([namesake | {"id": 1}, namesake | {"id": 2}], SUBTREES)
    find_pairs(job, 1, LocalEngine(1).distribute(namesakes), None).count()
    score_stars(parts, stars_of(none, none, np.zeros(0, bool)), job.scorer())
    select_nodes(SUBTREES.empty_table(), cut_at_threshold(job))


if __name__ == "__main__":
    gc.disable()
    compile_sampler()
