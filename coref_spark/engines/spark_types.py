"""How Arrow columns cross the JVM.

There they are named by position, since Spark ignores case and gives dots and backticks a meaning. A type that Spark
lacks, or might alter, travels as an integer with the same bits.
"""

from inspect import signature
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from coref_spark.engines.parquet import retyped, with_large_types

_SIGNED = {8: pa.int8(), 16: pa.int16(), 32: pa.int32(), 64: pa.int64()}
_PLAIN = {
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.float16(): pa.float32(),
}


def positions(count: int, prefix: str = "c") -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


def in_transit(schema: pa.Schema) -> pa.Schema:
    """The columns in a form that the JVM hands back unchanged."""
    return pa.schema(zip(positions(len(schema)), retyped(schema, _transit_type).types, strict=True))


def for_users(schema: pa.Schema) -> pa.Schema:
    """The columns in the types of Spark that are nearest in meaning."""
    return pa.schema(zip(positions(len(schema)), retyped(schema, _user_type).types, strict=True))


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def arrow_schema(schema: StructType) -> pa.Schema:
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
    return with_large_types(to_arrow_schema(schema, **zone))


def _transit_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _transit_type(kind.value_type)
    if pa.types.is_fixed_size_list(kind):
        return in_transit(pa.schema([("", pa.list_(kind.value_type))])).types[0]
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    if pa.types.is_unsigned_integer(kind) or (pa.types.is_temporal(kind) and kind != pa.date32()):
        return _SIGNED[kind.bit_width]
    return _PLAIN.get(kind, kind)


def _user_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_date(kind):
        return pa.date32()
    if pa.types.is_time(kind):
        return pa.string()
    if pa.types.is_unsigned_integer(kind):
        return _SIGNED.get(2 * kind.bit_width, pa.decimal128(20, 0))
    return _transit_type(kind)
