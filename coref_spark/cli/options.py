"""The options that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coref_spark.settings import Settings


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that run on an engine. Pass the result to `settings_from`, and `master` to `open_engine`."""
    parser.add_argument(
        "--master",
        metavar="URL",
        help="run on Spark: local[2], spark://..., yarn, k8s://... or sc://... (default: in this process)",
    )
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="the random seed (default: 0)")
    add_overwrite_option(parser)
    add_input_options(parser)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace what is at --out, once the result is whole")


def add_labels_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels",
        choices=("partial", "complete"),
        default="partial",
        help="partial (default): leave unlabelled mentions out; complete: they belong to no labelled entity",
    )


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that read a table. Pass the result to `settings_from`."""
    parser.add_argument("--config", metavar="FILE", help="settings in TOML, or the name of a preset, such as laptop")
    parser.add_argument(
        "--column",
        type=_mapping,
        action="append",
        default=[],
        metavar="NAME=HEADER",
        help="read a standard column from another header, as in name=full_name; may be repeated",
    )


def add_constraints_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--constraints",
        metavar="FILE",
        help="a table of left, right (mention ids) and relation (same, different or withdraw); a weight makes it soft",
    )


def add_edges_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--edges", metavar="FILE", help="a table of source, target (mention ids or unique names), relation and weight"
    )


def settings_from(arguments: argparse.Namespace, base: Settings | None = None, also: Sequence[str] = ()) -> Settings:
    """The settings of a model or run, then those of --config, with --column on top, which may `also` map these."""
    from coref_spark.api.arguments import settings_of
    from coref_spark.settings.loading import DEFAULTS

    return settings_of(arguments.config, dict(arguments.column), base or DEFAULTS, also)


def not_empty(text: str) -> str:
    """The type of every argument that names none. An unset shell variable must not pass for an option left out."""
    if not text:
        raise argparse.ArgumentTypeError("it is empty. Give it a value.")
    return text


def allow_after_options(positional: argparse.Action) -> None:
    """With nargs="?", older Pythons settle an argument as absent at the first option. This keeps it optional."""
    positional.nargs = None


def _mapping(text: str) -> tuple[str, str]:
    name, _, header = text.partition("=")
    if not name or not header:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=HEADER, as in name=full_name")
    return name, header


def _seed(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or abs(int(text)) >= 1 << 63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number that fits in 64 bits")
    return int(text)
