"""`coref-spark train`: a model from labelled mentions."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from coref_spark.cli.options import add_run_options, settings_from

if TYPE_CHECKING:
    from coref_spark.model import Model


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "train",
        help="learn a model from labelled mentions",
        description="Learn a model from mentions with an entity_id, or from pairs.",
    )
    parser.add_argument("input", metavar="INPUT", help="a table of mentions, some or all with an entity_id")
    parser.add_argument("--out", required=True, metavar="MODEL", help="the JSON file to write")
    parser.add_argument(
        "--labels",
        choices=("partial", "complete"),
        default="partial",
        help="partial (default): take nothing from unlabelled mentions; complete: they belong to no labelled entity",
    )
    parser.add_argument("--constraints", metavar="FILE", help="learn from these pairs too: left, right and relation")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.constraints.pairs import read_constraints
    from coref_spark.engines import open_engine
    from coref_spark.learning.train import train_to_file
    from coref_spark.reading.mentions import read_mentions

    settings = settings_from(arguments)
    with open_engine(arguments.master, settings) as engine:
        mentions = read_mentions(engine, arguments.input, settings.input, labels=True)
        pairs = read_constraints(engine, arguments.constraints)
        model = train_to_file(
            engine, mentions, settings, arguments.labels, arguments.seed, arguments.out, arguments.overwrite, pairs
        )
    print(f"The model is in {arguments.out}.\n{_describe(model)}")


def _quality(training: dict[str, Any]) -> str:
    if "b3_f1" not in training:
        return (
            f"Learned from {training['labelled_pairs']:,} pairs. Pairs alone give no B³ F1: check a run with evaluate."
        )
    how = (
        "cross-validated on held-out names"
        if training["cross_validated"]
        else "on the training rows (too few names to hold out)"
    )
    return f"B³ F1 {training['b3_f1']:.4f}, {how}."


def _describe(model: Model) -> str:
    lines = [_quality(model.training or {}), "", f"{'Field':<28}{'Alike':>8}{'Unlike':>8}"]
    for group, weights in model.weights.items():
        if group.startswith("field:"):
            lines.append(
                f"{group.removeprefix('field:'):<28}{sum(weights.values()):8.2f}{weights.get('present', 0.0):8.2f}"
            )
    return "\n".join(
        [
            *lines,
            "",
            "A field adds its first weight to a merge if both sides match fully, and its second if not at all.",
        ]
    )
