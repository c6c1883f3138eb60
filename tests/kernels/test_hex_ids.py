"""Ids as text, against Python's own formatting."""

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from coref_spark.kernels.hex_ids import as_ids, as_numbers


@given(st.lists(st.none() | st.integers(-(2**63), 2**63 - 1)), st.sampled_from(["", "e"]))
def test_an_id_is_the_hash_in_hexadecimal_and_reads_back(numbers, prefix):
    ids = as_ids(pa.chunked_array([numbers], pa.int64()), prefix)
    assert ids.to_pylist() == [None if number is None else f"{prefix}{number % 2**64:016x}" for number in numbers]
    assert as_numbers(ids.drop_null()).tolist() == [number for number in numbers if number is not None]
