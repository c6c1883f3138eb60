"""`python -m coref_spark`."""

import sys

from coref_spark.cli import main

if __name__ == "__main__":
    sys.exit(main())
