"""`coref-spark report`: a run as one HTML page."""

import argparse

from coref_spark.cli.options import add_input_options, add_labels_option, add_overwrite_option, settings_from
from coref_spark.errors import InputError

_TITLE, _HEAD_BYTES = b"<title>coref-spark report</title>", 1024


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page on which to browse and review a run",
        description="Write one HTML file that works offline: an overview, the entities, and pairs to review.",
    )
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve or update")
    parser.add_argument("--out", required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument("--gold", metavar="FILE", help="true entities, as for evaluate: adds scores and worst errors")
    add_labels_option(parser)
    add_overwrite_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local import LocalEngine
    from coref_spark.store import check_outside_runs, open_run
    from coref_spark.uris import shown
    from coref_spark.views.report import Gold, report
    from coref_spark.workflows.evaluate import gold_settings, gold_within, read_gold

    engine, finished, gold = LocalEngine(), open_run(arguments.folder), None
    check_outside_runs(arguments.out)
    if not arguments.overwrite:
        _check_replaceable(arguments.out)
    if arguments.gold:
        settings, origin = settings_from(arguments, gold_settings(finished)), shown(arguments.gold)
        labels = read_gold(engine, arguments.gold, settings.input)
        gold = Gold(gold_within(engine, finished, labels, origin), arguments.labels, origin)
    report(engine, finished, arguments.out, gold)
    print(f"The report is in {shown(arguments.out)}.")


def _check_replaceable(out: str) -> None:
    """An earlier report holds nothing of the user's, and may go."""
    from coref_spark.store.folder import Location

    if (location := Location.at(out)).is_file():
        with location.system.open_input_file(location.path) as file:
            if _TITLE not in file.read(_HEAD_BYTES):
                raise InputError(
                    f"{location} exists, and is not a report. Add --overwrite to replace it, or choose another --out."
                )
