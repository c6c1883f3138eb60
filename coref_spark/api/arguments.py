"""The arguments that several functions share, other than tables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from coref_spark.errors import InputError
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.choices import Rule
from coref_spark.settings.loading import DEFAULTS, load_settings, nearest, settings_from
from coref_spark.tables.headers import STANDARD

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import TypeVar

    Frame = TypeVar("Frame", default=Any)
else:
    from typing import TypeVar

    Frame, SparkSession = TypeVar("Frame"), Any

Session: TypeAlias = SparkSession | None
Path: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Path | Mapping[str, Any] | None
"""A TOML file, the name of a preset, or the same tables as a mapping."""
Columns: TypeAlias = Mapping[str, str] | None
Rules: TypeAlias = Mapping[str, str | Sequence[str]] | None
"""For each column, one rule or several."""
NO_RULE = "none"
_DICTS = {
    "columns": 'headers, such as {"name": "full_name"}',
    "kinds": 'kinds, such as {"tel": "phone"}',
    "rules": 'rules, such as {"email": "identifies"}',
    "pick": 'rules, such as {"phone": "latest:updated"}',
}


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def path_of(path: Any, argument: str, wanted: str = "a path or a URI") -> str:
    if not is_path(path) or not os.fspath(path):
        found = "empty" if is_path(path) else f"of type {type(path).__name__}"
        raise InputError(f"{argument} is {found}. Give {wanted}.")
    return str(os.fspath(path))


def optional_path(path: Any, argument: str) -> str | None:
    return None if path is None else path_of(path, argument)


def mapping_of(given: Any, argument: str) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{argument} is {given!r}. Give a dict of {_DICTS[argument]}.")
    return given or {}


def settings_of(
    config: Config,
    columns: Columns,
    base: Settings = DEFAULTS,
    kinds: Columns = None,
    rules: Rules = None,
    threshold: float | None = None,
    also: Sequence[str] = (),
) -> Settings:
    """Apply the arguments over `base`. `also` names further columns that may be mapped."""
    if isinstance(config, Mapping):
        settings = settings_from(config, base, "config")
    else:
        file = None if config is None else path_of(config, "config", "a path, a preset or a dict")
        settings = load_settings(file, base)
    for name, given in (("columns", columns), ("kinds", kinds)):
        settings = settings_from({"input": {name: mapping_of(given, name)}}, settings, name)
    for name, header in (columns or {}).items():
        if name not in (names := (*STANDARD, *also)):
            standard = "mention_id" if name == "id" else nearest(name, names)
            meant = f"{header}={name}" if header in names else f"{standard}={header}"
            raise InputError(
                f'--column {name}={header}: "{name}" is not a standard column. Did you mean {meant}? '
                f"The standard columns are {', '.join(names)}."
            )
    if threshold is not None:
        settings = settings_from({"model": {"threshold": threshold}}, settings, "--threshold")
    return _ruled(settings, mapping_of(rules, "rules")) if rules is not None else settings


def _ruled(settings: Settings, rules: Mapping[str, Any]) -> Settings:
    """The rules of each column take the place of those that it had."""
    standard = {header: name for name, header in settings.input.columns.items()}
    given = {standard.get(column, column): _rules_of(column, own) for column, own in rules.items()}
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
