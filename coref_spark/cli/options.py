"""The options that several commands share."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

Split = Callable[[str, str], tuple[str, str, str]]


def not_empty(text: str) -> str:
    """The type of every argument that names none. An unset shell variable must not pass for an option left out."""
    if not text:
        raise argparse.ArgumentTypeError("it is empty. Give it a value.")
    return text


def allow_after_options(positional: argparse.Action) -> None:
    """Older Pythons take a nargs="?" argument for absent at the first option. It stays optional after this."""
    positional.nargs = None


def pairs(dest: str, form: str, example: str, split: Split = str.partition, optional: str = "") -> dict[str, Any]:
    """The keywords of a repeatable option that collects a dict. An `optional` side is "right" or "either"."""

    def pair(text: str) -> tuple[str, str]:
        name, mark, value = split(text, "=")
        if not mark or not {"": name and value, "right": name, "either": name or value}[optional]:
            raise argparse.ArgumentTypeError(f"{text!r} is not {form}, as in {example}")
        return name, value

    return {"dest": dest, "metavar": form, "type": pair, "action": _OncePerName, "default": []}


class _OncePerName(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, pair: Any, option_string: str | None = None) -> None:
        (name, value), given = pair, dict(getattr(namespace, self.dest))
        if (earlier := given.setdefault(name, value)) != value:
            both = f", or join them: {name}={earlier}+{value}" if self.dest.endswith("columns") else ""
            raise argparse.ArgumentError(self, f"{name} is given twice, as {earlier!r} and {value!r}. Keep one{both}")
        setattr(namespace, self.dest, given)


class _SeveralPerName(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, pair: Any, option_string: str | None = None) -> None:
        (name, value), given = pair, dict(getattr(namespace, self.dest))
        setattr(namespace, self.dest, given | {name: [*given.get(name, ()), value]})


_mapping = partial(pairs, form="NAME=HEADER", example="name=full_name")
_SHARED: dict[str, tuple[str, dict[str, Any]]] = {
    "run": ("the --out of resolve, link or update", {"metavar": "RUN"}),
    "--model": ("what train wrote (default: the built-in model)", {"metavar": "MODEL"}),
    "--constraints": (
        "a table of left, right (mention ids) and relation (same, different or withdraw); a weight makes it soft",
        {"metavar": "FILE"},
    ),
    "--edges": ("a table of source, target (mention ids or unique names), relation and weight", {"metavar": "FILE"}),
    "--labels": (
        "partial (default): leave unlabelled mentions out; complete: they belong to no labelled entity",
        {"choices": ("partial", "complete"), "default": "partial"},
    ),
    "--threshold": (
        "join only what is one entity with a probability above P (default: 0.5, or what the run has)",
        {"type": float, "metavar": "P"},
    ),
    "--master": (
        "run on Spark: local[2], spark://..., yarn, k8s://... or sc://... (default: in this process)",
        {"metavar": "URL"},
    ),
    "--seed": ("the random seed (default: 0)", {"type": int, "default": 0, "metavar": "N"}),
    "--overwrite": ("replace what is at --out, once the result is whole", {"action": "store_true"}),
    "--json": ("print JSON", {"action": "store_true", "dest": "as_json"}),
    "--config": ("settings in TOML, or the name of a preset, such as laptop", {"metavar": "FILE"}),
    "--column": (
        "read a standard column from another header, or from several, as in name=first+last; may be repeated",
        _mapping("columns"),
    ),
    "--left-column": ("as --column, for the left table alone", _mapping("left_columns")),
    "--right-column": ("as --column, for the right table alone", _mapping("right_columns")),
    "--one-to-one": ("neither table has duplicates", {"action": "store_true"}),
    "--reference": ("the rows of RIGHT are distinct, known entities", {"action": "store_true"}),
    "--match": (
        "columns that hold the same, as in full_name=first+last; with one side empty, leave the other alone",
        pairs("match", "LEFT=RIGHT", "name=title", optional="either") | {"action": "append"},
    ),
    "--kind": (
        "overrule the kind that is inferred for a column, as in tel=phone or notes=ignore; may be repeated",
        pairs("kinds", "COLUMN=KIND", "tel=phone", str.rpartition),
    ),
    "--rule": (
        "what you know of a column: identifies, agree, distinct, supports or none; may be repeated",
        pairs("rules", "COLUMN=RULE", "email=identifies", str.rpartition) | {"action": _SeveralPerName},
    ),
}
READING = ("--config", "--column")
RUNNING = ("--master", "--seed", "--overwrite", *READING)
RESOLVING = (*RUNNING, "--kind", "--rule")


def add_shared(parser: argparse._ActionsContainer, *names: str) -> None:
    for name in names:
        explained, keywords = _SHARED[name]
        parser.add_argument(name, help=explained, **keywords)


def add_two_tables(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for two tables")
    add_shared(group.add_mutually_exclusive_group(), "--one-to-one", "--reference")
    add_shared(group, "--match", "--left-column", "--right-column")
