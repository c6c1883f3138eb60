"""`coref-spark example`: a copy of the bundled table of mentions."""

import argparse
import os
from pathlib import Path

from coref_spark.errors import InputError

# Inside the package when it was installed from a wheel, and beside it in a checkout.
FOLDERS = (Path(__file__).parents[1] / "examples", Path(__file__).parents[2] / "examples")


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "example",
        help="write a small table of mentions to try the commands on",
        description="Write a small table of invented mentions of people and organisations, with their true entities.",
    )
    parser.add_argument("--out", default="people.csv", metavar="FILE", help="(default: people.csv)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.store import check_outside_runs

    out = Path(os.path.expanduser(arguments.out))
    check_outside_runs(str(out))
    rows = next(file for folder in FOLDERS for file in folder.glob("people.csv")).read_bytes()
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out {out}: the example is a CSV file. Give a name that ends in .csv.")
    if out.exists() and not (out.is_file() and out.read_bytes() == rows):
        raise InputError(f"{out} exists, and is not the example. Choose another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(rows)
    print(f"The example is in {out}. Next: coref-spark resolve {out} --out run")
