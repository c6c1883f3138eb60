from coref_spark.cli import compiling
from coref_spark.evidence.names.keys import name_keys
from coref_spark.sampler import selection
from tests.support.commands import EXAMPLE
from tests.support.resolving import resolved


def test_the_kernels_that_are_compiled_ahead_are_those_that_a_run_calls(tmp_path):
    kernels = [compiling.run_chains, compiling.merge_greedily, compiling.score_stars, name_keys]
    kernels += [selection.select, selection.split_order, selection.threshold_order]
    resolved(EXAMPLE, tmp_path)
    needed = [list(kernel.signatures) for kernel in kernels]
    compiling.compile_sampler(merging=True)
    assert all(needed) and [kernel.signatures for kernel in kernels] == needed
