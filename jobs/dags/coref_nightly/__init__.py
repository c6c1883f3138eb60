"""The steps of the nightly DAG. They need only pyarrow, but for `job`, which runs under spark-submit."""
