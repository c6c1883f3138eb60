"""The two implementations of `coref_spark.dataset`."""
