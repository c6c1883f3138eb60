"""The arguments that several functions share, other than tables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from coref_spark.errors import InputError
from coref_spark.metrics import Labelling
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.choices import Rule
from coref_spark.settings.loading import DEFAULTS, load_settings, nearest, settings_from
from coref_spark.tables.headers import STANDARD

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Frame = TypeVar("Frame", default=Any)
else:
    from typing import TypeVar

    Frame = TypeVar("Frame")

Path: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Path | Mapping[str, Any] | None
"""A TOML file, the name of a preset, or the same tables as a mapping."""
Columns: TypeAlias = Mapping[str, str] | None
Rules: TypeAlias = Mapping[str, str | Sequence[str]] | None
"""For each column, one rule or several."""
NO_RULE = "none"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def path_of(path: Any, argument: str, wanted: str = "a path or a URI") -> str:
    if not is_path(path) or not os.fspath(path):
        found = "empty" if is_path(path) else f"of type {type(path).__name__}"
        raise InputError(f"{argument} is {found}. Give {wanted}.")
    return str(os.fspath(path))


def settings_of(
    config: Config, columns: Columns, base: Settings = DEFAULTS, also: Sequence[str] = (), kinds: Columns = None
) -> Settings:
    """Apply `config`, `columns` and `kinds` over `base`. `also` names further columns that may be mapped."""
    if isinstance(config, Mapping):
        settings = settings_from(config, base, "config")
    else:
        settings = load_settings(
            None if config is None else path_of(config, "config", "a path, a preset or a dict"), base
        )
    if columns is not None and not isinstance(columns, Mapping):
        raise InputError(f'columns is {columns!r}. Give a dict of headers, such as {{"name": "full_name"}}.')
    if kinds is not None and not isinstance(kinds, Mapping):
        raise InputError(f'kinds is {kinds!r}. Give a dict, such as {{"tel": "phone"}}.')
    settings = settings_from({"input": {"columns": columns or {}}}, settings, "columns")
    settings = settings_from({"input": {"kinds": kinds or {}}}, settings, "kinds")
    for name, header in (columns or {}).items():
        if name not in (names := (*STANDARD, *also)):
            standard = "mention_id" if name == "id" else nearest(name, names)
            meant = f"{header}={name}" if header in names else f"{standard}={header}"
            raise InputError(
                f'--column {name}={header}: "{name}" is not a standard column. Did you mean {meant}? '
                f"The standard columns are {', '.join(names)}."
            )
    return settings


def steered(settings: Settings, rules: Rules, threshold: float | None = None) -> Settings:
    """Apply `rules`, each in place of those that its column had, and `threshold`."""
    if threshold is not None:
        settings = settings_from({"model": {"threshold": threshold}}, settings, "--threshold")
    if rules is not None and not isinstance(rules, Mapping):
        raise InputError(f'rules is {rules!r}. Give a dict, such as {{"email": "identifies"}}.')
    standard = {header: name for name, header in settings.input.columns.items()}
    given = {standard.get(column, column): _rules_of(column, own) for column, own in (rules or {}).items()}
    columns = {}
    for rule in get_args(Rule):
        kept = [column for column in getattr(settings.features, rule) if rule in given.get(column, [rule])]
        columns[rule] = kept + sorted(column for column in given if rule in given[column] and column not in kept)
    return settings_from({"features": columns}, settings, "--rule")


def _rules_of(column: str, given: Any) -> list[str]:
    rules = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for rule in rules:
        if rule not in (*get_args(Rule), NO_RULE):
            raise InputError(f"--rule {column}={rule}: no such rule. Give {', '.join(get_args(Rule))} or {NO_RULE}.")
    return rules


def model_of(model: Model | Path | None) -> Model | None:
    if model is None or isinstance(model, Model):
        return model
    return Model.load(path_of(model, "model", "what train returned, or its path"))


def whole_number(number: Any, argument: str) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or abs(int(number)) >= 1 << 63:
        raise InputError(f"{argument} is {number!r}. Give a whole number that fits in 64 bits.")
    return int(number)


def labelling(labels: Labelling) -> Labelling:
    if labels not in get_args(Labelling):
        raise InputError(f'labels is {labels!r}. Give "partial" or "complete".')
    return labels
