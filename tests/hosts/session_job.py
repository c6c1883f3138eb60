"""Run by spark-submit: each script that is asked for in a folder, in turn, on one session.

Starting a driver and its executors takes several times as long as a small job does.
"""

import json
import os
import runpy
import sys
import time
import traceback
from itertools import count
from pathlib import Path
from unittest.mock import patch

from pyspark.sql import SparkSession


def status_of(arguments, variables):
    with patch.object(sys, "argv", arguments), patch.dict(os.environ, variables):
        try:
            runpy.run_path(arguments[0], run_name="__main__")
        except SystemExit as stop:
            return stop.code
        except Exception:
            traceback.print_exc()
    return 1


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with SparkSession.builder.getOrCreate():
        for number in count():
            while not (folder / f"{number}.json").exists():
                if (folder / "stop").exists():
                    sys.exit()
                time.sleep(0.5)
            print(f"Job {number} ended with {status_of(*json.loads((folder / f'{number}.json').read_text()))}.")
