"""`coref-spark example`: a copy of the bundled table of mentions."""

import argparse


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "example",
        help="write a small table of mentions to try the commands on",
        description="Write a small table of invented mentions of people and organisations, with their true entities.",
    )
    parser.add_argument("--out", default="people.csv", metavar="FILE", help="(default: people.csv)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.api.examples import example

    out = example(arguments.out)
    print(f"The example is in {out}. Next: coref-spark resolve {out} --out run")
