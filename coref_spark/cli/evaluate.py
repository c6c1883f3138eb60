"""`coref-spark evaluate`: a run's scores against true entities."""

import argparse
import json

from coref_spark.cli.options import add_input_options, settings_from

MEASURES = {"b3": "B³", "pairwise": "Pairwise", "muc": "MUC", "ceaf_m": "CEAF, mentions", "ceaf_e": "CEAF, entities"}


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a run against true entities",
        description="Score a run against true entities, by B³, pairwise F1, MUC, CEAF and the CoNLL mean.",
    )
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve or update")
    parser.add_argument(
        "--gold", required=True, metavar="FILE", help="a table of mention_id and entity_id, or the labelled input"
    )
    parser.add_argument(
        "--labels",
        choices=("partial", "complete"),
        default="partial",
        help="partial (default): leave unlabelled mentions out; complete: they belong to no labelled entity",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local import LocalEngine
    from coref_spark.evaluation import evaluate_run

    settings = settings_from(arguments).input
    scores = evaluate_run(LocalEngine(), arguments.folder, arguments.gold, arguments.labels, settings)
    print(json.dumps(scores) if arguments.json else _table(scores))


def _table(scores: dict[str, float]) -> str:
    lines = [
        f"{scores['labelled_mentions']:,} of {scores['mentions']:,} mentions are labelled. They are "
        f"{scores['true_entities']:,} entities, and the run puts them in {scores['predicted_entities']:,}.",
        "",
        f"{'':14}{'Precision':>11}{'Recall':>11}{'F1':>11}",
    ]
    for key, title in MEASURES.items():
        lines.append(f"{title:14}" + "".join(f"{scores[f'{key}_{x}']:11.4f}" for x in ("precision", "recall", "f1")))
    return "\n".join([*lines, f"{'CoNLL mean':36}{scores['conll_f1']:11.4f}"])
