"""`coref-spark review`: the pairs whose answers are worth most, as a file to fill in or as questions in a terminal."""

import argparse
import shlex

from coref_spark.cli.options import add_folder_argument, add_overwrite_option
from coref_spark.wording import counted


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "review",
        help="answer the doubtful pairs of a run, in a spreadsheet or here",
        description="Write the pairs whose answers are worth most, for update --constraints. Without --out, ask them.",
    )
    add_folder_argument(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="FILE", help="a .csv, .xlsx, .jsonl or .parquet file to fill in")
    where.add_argument("--answers", metavar="FILE", help="where answers given here are kept (default: RUN-answers.csv)")
    parser.add_argument("--count", type=int, default=50, metavar="N", help="how many pairs (default: 50)")
    add_overwrite_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local.engine import LocalEngine
    from coref_spark.rounds.stored import StoredRun
    from coref_spark.store import open_run
    from coref_spark.store.folder import Location
    from coref_spark.uris import shown
    from coref_spark.views.review import ask, check_sheet, write_sheet
    from coref_spark.views.review.dialogue import ask_in_terminal

    stored = StoredRun.open(LocalEngine(), open_run(arguments.folder))
    if file := arguments.out:
        check_sheet(stored, file)
        write_sheet(sheet := ask(stored, arguments.count).sheet([]), file, arguments.overwrite)
        count = len(sheet)
        print(f"{counted(count, 'pair is', 'pairs are')} in {shown(file)}.")
        advice = 'Write "same" or "different" under relation wherever you can tell, and then run:'
    else:
        file = arguments.answers or f"{Location.at(arguments.folder).path.rstrip('/').rpartition('/')[2]}-answers.csv"
        count = ask_in_terminal(stored, arguments.count, file)
        print(
            f"\n{counted(count, 'answer is', 'answers are')} in {shown(file)}." if count else "\nNo pair was answered."
        )
        advice = "The same command asks more. To apply them, run:"
    if count:
        command = ["update", shown(arguments.folder), "--constraints", shown(file), "--learn", "--out", "NEW_RUN"]
        print(f"{advice}\n  coref-spark {shlex.join(command)}")
