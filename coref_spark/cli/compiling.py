"""On a first run, a second process compiles the kernels of the later stages while the first reads the input."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from coref_spark.evidence.columns import Column
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.names.keys import name_keys
from coref_spark.kernels.parts import BAG, NAME, TOKEN, VALUE, WORD, indexed
from coref_spark.kernels.subtrees import Units
from coref_spark.rounds.rows import SUBTREES
from coref_spark.rounds.selection import cut_at_threshold, select_nodes
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.job import Job
from coref_spark.sampler.supers import CANDIDATE, choose_partners, make_panels
from coref_spark.settings import Settings


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Nothing waits for the second process. A kernel that it has not cached in time is compiled here as well."""
    cached = cast(Any, run_chains)._cache.cache_path
    if os.cpu_count() == 1 or not cached or any(Path(cached).glob("*run_chains*.nbi")):
        yield
        return
    # With -P, a file in the user's folder is not imported in place of a library.
    command, path = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | path) as helper:
        try:
            yield
        finally:
            helper.kill()


def compile_sampler() -> None:
    """Call the kernels on no mentions, in the order in which a run needs them."""
    settings, none, starts = Settings(), np.zeros(0, np.int64), np.zeros(1, np.int64)
    job = Job(lay_out((Column("name", "name"),), settings.features), settings, {}, 0, 0)
    parts = indexed(np.zeros((0, len(job.layout)), BAG), *(np.zeros(0, kind) for kind in (TOKEN, NAME, WORD, VALUE)))
    run_chains(parts, Units(starts, none, none, np.zeros(0, np.float32)), job.scorer(), job.schedule(), none)
    name_keys(parts, starts, 0)
    make_panels(candidates := np.zeros(0, CANDIDATE), none, starts, settings.rounds.panel)
    choose_partners(parts, candidates, none, starts, job.scorer(), 0.0, 0)
    select_nodes(SUBTREES.empty_table(), cut_at_threshold(job))


if __name__ == "__main__":
    gc.disable()
    compile_sampler()
