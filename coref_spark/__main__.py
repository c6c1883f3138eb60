"""`coref-spark` and `python -m coref_spark`: the command line, in a process of its own."""

import sys

from coref_spark.cli import main
from coref_spark.cli.process import tuned_process


def run() -> int:
    with tuned_process(sys.argv[1:]):
        return main()


if __name__ == "__main__":
    sys.exit(run())
