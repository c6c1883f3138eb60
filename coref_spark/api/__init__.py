"""The Python API. Users take its names from `coref_spark`; where they live here is no promise."""
