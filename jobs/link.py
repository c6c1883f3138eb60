"""`coref-spark link`, with the same arguments, on the session of `spark-submit [OPTIONS] jobs/link.py`."""

import sys

from coref_spark.cli import main

if __name__ == "__main__":
    sys.exit(main(["link", *sys.argv[1:]], submitted=True))
