"""The decorators spare a first run needless compiling."""

import numba

from coref_spark.kernels.compiler import inner


def test_a_function_is_compiled_once_whatever_constants_it_is_given():
    following = inner(lambda count: count + 1)

    @numba.njit
    def total(count):
        return following(0) + following(7) + following(count)

    assert total(100) == 110
    assert len(following.signatures) == 1
