"""The options that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coref_spark.settings import Settings


def add_run_options(parser: argparse.ArgumentParser, reads_mentions: bool = True) -> None:
    """For the commands that run on an engine."""
    parser.add_argument(
        "--master",
        metavar="URL",
        help="run on Spark: local[2], spark://..., yarn, k8s://... or sc://... (default: in this process)",
    )
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="the random seed (default: 0)")
    add_overwrite_option(parser)
    add_input_options(parser)
    if reads_mentions:
        parser.add_argument(
            "--kind",
            type=partial(parse_pair, "COLUMN=KIND, as in tel=phone", str.rpartition),
            action=OncePerName,
            default=[],
            metavar="COLUMN=KIND",
            help="overrule the kind that is inferred for a column, as in tel=phone or notes=ignore; may be repeated",
        )
        parser.add_argument(
            "--rule",
            type=partial(parse_pair, "COLUMN=RULE, as in email=identifies", str.rpartition),
            action="append",
            default=[],
            metavar="COLUMN=RULE",
            help="what you know of a column: identifies, agree, distinct, supports or none; may be repeated",
        )


def add_threshold_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="join only what is one entity with a probability above P (default: 0.5, or what the run has)",
    )


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve, link or update")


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
    """For the commands that read a table."""
    parser.add_argument("--config", metavar="FILE", help="settings in TOML, or the name of a preset, such as laptop")
    parser.add_argument(
        "--column",
        type=partial(parse_pair, "NAME=HEADER, as in name=full_name", str.partition),
        action=OncePerName,
        default=[],
        metavar="NAME=HEADER",
        help="read a standard column from another header, or from several, as in name=first+last; may be repeated",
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


def keywords(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """For the function of a command that has `add_run_options`: those options, and the named ones."""
    given = {name: getattr(arguments, name) for name in ("out", "master", "seed", "overwrite", "config", *names)}
    rules = {column: [rule for each, rule in arguments.rule if each == column] for column, _ in arguments.rule}
    return given | {"columns": dict(arguments.column), "kinds": dict(arguments.kind), "rules": rules}


def settings_from(arguments: argparse.Namespace, base: Settings | None = None, also: Sequence[str] = ()) -> Settings:
    """Apply --config, --column and --kind over `base`. `also` names further columns that may be mapped."""
    from coref_spark.api.arguments import settings_of
    from coref_spark.settings.loading import DEFAULTS

    kinds = dict(vars(arguments).get("kind", ()))
    return settings_of(arguments.config, dict(arguments.column), base or DEFAULTS, also, kinds)


def not_empty(text: str) -> str:
    """The type of every argument that names none. An unset shell variable must not pass for an option left out."""
    if not text:
        raise argparse.ArgumentTypeError("it is empty. Give it a value.")
    return text


def allow_after_options(positional: argparse.Action) -> None:
    """Older Pythons take a nargs="?" argument for absent at the first option. It stays optional after this."""
    positional.nargs = None


class OncePerName(argparse.Action):
    """Collects pairs, and refuses a second value for one name."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, pair: Any, option_string: str | None = None) -> None:
        (name, value), pairs = pair, getattr(namespace, self.dest)
        if (earlier := dict(pairs).get(name, value)) != value:
            both = f", or join them: {name}={earlier}+{value}" if self.dest == "column" else ""
            raise argparse.ArgumentError(self, f"{name} is given twice, as {earlier!r} and {value!r}. Keep one{both}")
        setattr(namespace, self.dest, [*pairs, pair])


def parse_pair(form: str, split: Callable[[str, str], tuple[str, str, str]], text: str) -> tuple[str, str]:
    name, _, value = split(text, "=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not {form}")
    return name, value


def _seed(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or abs(int(text)) >= 1 << 63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number that fits in 64 bits")
    return int(text)
