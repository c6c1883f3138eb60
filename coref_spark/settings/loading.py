"""Settings from TOML files and mappings, checked against the types of their data classes."""

import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from coref_spark.decoding import encoding_of
from coref_spark.errors import InputError, without_secrets
from coref_spark.settings import Settings

S = TypeVar("S")
DEFAULTS = Settings()
PRESET_FOLDERS = (Path(__file__).parents[1] / "conf", Path(__file__).parents[2] / "conf")
_LOCATIONS = ("rejects", "defaults", "scratch")
"""The settings that may be URIs."""
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def load_settings(path: str | None, base: Settings = DEFAULTS) -> Settings:
    """`base` with the settings of a TOML file, or of the preset of that name."""
    if path is None:
        return base
    origin = without_secrets(path)
    try:
        data = _file(os.path.expanduser(path)).read_bytes()
        mapping = tomllib.loads(data.decode(encoding_of(data, [data])).removeprefix("\ufeff"))
    except OSError as error:
        raise InputError(f"{origin}: cannot be read ({error.strerror}). Check the path and its permissions.") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: not valid TOML ({error}). Mend it, and save it as UTF-8.") from None
    return settings_from(mapping, base, origin)


def settings_from(mapping: Mapping[str, Any], base: Settings = DEFAULTS, origin: str = "settings") -> Settings:
    """`base` with the values of `mapping`. A setting that is itself a table gains the keys that `mapping` gives it."""
    try:
        return _updated(base, mapping, "")
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def as_mapping(settings: Settings) -> dict[str, Any]:
    """Values that strict JSON can hold, and that `settings_from` reads back. They are stored, so hold no secret."""
    return _plain(settings)


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelled most like `word`, in any case."""
    folded = {choice.casefold(): choice for choice in choices}
    return next((folded[match] for match in get_close_matches(word.casefold(), folded, 1, 0)), "")


def _file(path: str) -> Path:
    if Path(path).is_file() or Path(path).is_fifo():
        return Path(path)
    presets = {file.stem: file for folder in reversed(PRESET_FOLDERS) for file in folder.glob("*.toml")}
    if preset := presets.get(path.removesuffix(".toml")):
        return preset
    names = ", ".join(sorted(presets))
    raise InputError(f"{without_secrets(path)}: no such settings file. Give a local TOML file or a preset: {names}.")


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        table = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return table | {name: without_secrets(table[name]) for name in _LOCATIONS if table.get(name)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _updated(base: S, mapping: Any, prefix: str) -> S:
    if not isinstance(mapping, Mapping):
        name = prefix.rstrip(".") or "the top level"
        raise InputError(f"{name} is {mapping!r}. It must be a table of settings.")
    types = get_type_hints(type(base))
    changes: dict[str, Any] = {}
    for key, value in mapping.items():
        if key not in types:
            table, dot, rest = str(key).partition(".")
            if dot and table in types:
                raise InputError(
                    f'"{key}" is one key. Nest the setting in its table: {{"{table}": {{"{rest}": ...}}}}.'
                )
            raise InputError(f"{prefix}{key} is not a setting. The nearest is {_nearest_setting(prefix, str(key))}.")
        old = getattr(base, key)
        if is_dataclass(old):
            changes[key] = _updated(old, value, f"{prefix}{key}.")
        else:
            new = _checked(value, types[key], f"{prefix}{key}")
            changes[key] = {**old, **new} if isinstance(old, Mapping) and new is not None else new
    return replace(base, **changes)  # type: ignore[type-var]


def _nearest_setting(prefix: str, key: str) -> str:
    """A close name in the same table, else in any: a setting under the wrong heading is a common slip."""
    tables = as_mapping(DEFAULTS)
    everywhere = {name: f"{table}.{name}" for table, names in tables.items() for name in names}
    here = {name: prefix + name for name in (tables.get(prefix.rstrip("."), {}) if prefix else tables)}
    names = everywhere | here
    if key in names:
        return names[key]
    close = get_close_matches(key, here, 1)
    return names[close[0] if close else nearest(key, names)]


def _checked(value: Any, kind: Any, name: str) -> Any:
    if get_origin(kind) is dict and isinstance(value, Mapping):
        keys, items = get_args(kind)
        return {_checked(k, keys, f"a key of {name}"): _checked(v, items, f"{name}.{k}") for k, v in value.items()}
    with suppress(msgspec.ValidationError, TypeError):
        plain = msgspec.to_builtins(value, enc_hook=_builtin, builtin_types=[date, datetime, time, bytes])
        items = plain if isinstance(plain, list | tuple) else [plain]
        if all(item == item for item in items):  # NaN is no number here
            # JSON has no infinity, so it is stored as text.
            return msgspec.convert(plain, kind, strict="inf" not in items and "-inf" not in items)
    if get_args(kind)[1:] == (...,) and isinstance(value, list | tuple):
        for number, item in enumerate(value, 1):
            _checked(item, get_args(kind)[0], f"item {number} of {name}")
    choices = [str(choice) for choice in get_args(kind)] if get_origin(kind) is Literal else []
    hint = f' The nearest is "{nearest(str(value), choices)}".' if choices else ""
    raise InputError(f"{name} is {value!r}. It must be {_described(kind)}.{hint}")


def _builtin(value: Any) -> Any:
    """Accept paths, and NumPy's scalars, which a search over settings yields."""
    return value.item() if getattr(value, "ndim", None) == 0 else os.fspath(value)


def _described(kind: Any) -> str:
    form, parts = get_origin(kind), get_args(kind)
    if form in (Union, UnionType):
        return " or ".join(_described(part) for part in parts if part is not NoneType)
    if form is Literal:
        return "one of " + ", ".join(f'"{choice}"' for choice in parts)
    if form is tuple:
        return "a list" if parts[-1] is ... else f"a list of {len(parts)} values"
    return _WORDS.get(kind, "a table")
