"""The columns of users' DataFrames. Spark ignores case and gives dots a meaning, so they cross by position."""

from inspect import signature
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import ArrayType, DataType, MapType, StringType, StructField, StructType

from coref_spark.engines.parquet import with_large_types, with_leaf_types
from coref_spark.errors import InputError

_READ_AS_TEXT = ("VariantType", "YearMonthIntervalType", "CalendarIntervalType")
"""In Arrow these are Spark's private bytes, or nothing at all."""
_NEAREST = {
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}


def by_position(frame: DataFrame) -> tuple[DataFrame, pa.Schema]:
    """The frame as `mapInArrow` can take it, and its schema in Arrow under the real names."""
    names = frame.columns
    if repeated := [name for number, name in enumerate(names) if name in names[:number]]:
        raise InputError(f"The DataFrame has two columns named {repeated[0]!r}. Rename or drop one.")
    frame = frame.toDF(*_positions(len(names)))
    for field in frame.schema:
        if type(field.dataType).__name__ == "VectorUDT":
            from pyspark.ml.functions import vector_to_array

            frame = frame.withColumn(field.name, vector_to_array(frame[field.name]))
        elif (readable := _readable(field.dataType)) != field.dataType:
            frame = frame.withColumn(field.name, frame[field.name].cast(readable))
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
    types = with_large_types(to_arrow_schema(frame.schema, **zone)).types
    return frame, pa.schema(zip(names, types, strict=True))


def nearest_schema(schema: pa.Schema) -> pa.Schema:
    """Positional names, and the types of Spark that are nearest in meaning."""
    return pa.schema(zip(_positions(len(schema)), with_leaf_types(schema, _nearest_type).types, strict=True))


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _readable(kind: DataType) -> DataType:
    match kind:
        case ArrayType() if (item := _readable(kind.elementType)) != kind.elementType:
            return ArrayType(item)
        case MapType() if (value := _readable(kind.valueType)) != kind.valueType:
            return MapType(kind.keyType, value)
        case StructType() if any(_readable(field.dataType) != field.dataType for field in kind):
            return StructType([StructField(field.name, _readable(field.dataType)) for field in kind])
    return StringType() if type(kind).__name__ in _READ_AS_TEXT else kind


def _positions(count: int) -> list[str]:
    return [f"c{number}" for number in range(count)]


def _nearest_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _nearest_type(kind.value_type)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_nearest_type(kind.value_type))
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    return pa.string() if pa.types.is_time(kind) else _NEAREST.get(kind, kind)
