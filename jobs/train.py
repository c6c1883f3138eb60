"""`coref-spark train`, with the same arguments, on the session of `spark-submit [OPTIONS] jobs/train.py`."""

import sys

from coref_spark.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]], submitted=True))
