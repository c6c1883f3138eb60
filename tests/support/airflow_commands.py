"""Run by Airflow's Python: each line of input is the arguments of an `airflow` command, and gets its exit status back.

Airflow takes over ten seconds to start before its first task, and one process pays that once.
"""

import json
import os
import signal
import sys

if __name__ == "__main__":
    with open(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        from airflow.__main__ import main

        for line in sys.stdin:
            sys.argv, status = ["airflow", *json.loads(line)], 0
            signal.alarm(1800)
            try:
                main()
            except SystemExit as stop:
                status = int(bool(stop.code))
            print(status, file=replies, flush=True)
