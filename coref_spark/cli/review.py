"""Write the pairs whose answers are worth most, for update --constraints. Without --out, ask them."""

import itertools
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

import coref_spark
from coref_spark.cli.console import written
from coref_spark.cli.options import add_shared
from coref_spark.errors import InputError, without_secrets

PROMPT = "Are they the same? [y]es, [n]o, [s]kip, [q]uit: "
_REPLIES = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None}


def add_arguments(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="FILE", help="a .csv, .xlsx, .jsonl or .parquet file to fill in")
    where.add_argument("--answers", metavar="FILE", help="where answers given here are kept (default: RUN-answers.csv)")
    parser.add_argument("--count", type=int, default=50, metavar="N", help="how many pairs (default: 50)")
    add_shared(parser, "run", "--overwrite")


def run(run: str, out: str | None, answers: str | None, count: int, overwrite: bool) -> str:
    loaded = coref_spark.load(run, frames="arrow")
    if file := out:
        rows = len(coref_spark.review(loaded, count=count, out=out, overwrite=overwrite))
        done = written(rows, "pair", file)
        advice = 'Write "same" or "different" under relation wherever you can tell, and then run:'
    else:
        file = answers or f"{PurePath(without_secrets(loaded.path)).name}-answers.csv"
        rows = len(coref_spark.review(loaded, count=count, answers=file, judge=partial(_ask, itertools.count(1))))
        done = f"\n{written(rows, 'answer', file) if rows else 'No pair was answered.'}"
        advice = "The same command asks more. To apply them, run:"
    command = ["update", without_secrets(run), "--constraints", without_secrets(file), "--learn", "--out", "NEW_RUN"]
    return f"{done}\n{advice}\n  coref-spark {shlex.join(command)}" if rows else done


def _ask(numbers: Iterator[int], left: object, right: object) -> bool | None:
    print(f"\nPair {(number := next(numbers))}", left, right, "", sep="\n\n", end="")
    typed = ""
    while typed not in _REPLIES:
        try:
            typed = input(PROMPT).strip().lower()
        except (EOFError, KeyboardInterrupt) as end:
            if isinstance(end, EOFError) and number == 1 and not sys.stdin.isatty():
                raise InputError("There is no terminal to ask in. Give --out a file for the pairs.") from None
            typed = "quit"
        if typed in ("q", "quit"):
            raise StopIteration
    return _REPLIES[typed]
