"""A kernel that lets a test read the gradient. It is apart from the other probes, which are slow to compile."""

from coref_spark.kernels.compiler import kernel
from coref_spark.learning.updates import _margin


@kernel
def probe_margin(function, shard, pair, weights, matrix):
    return _margin(function, shard, pair, 1.0, weights, matrix)
