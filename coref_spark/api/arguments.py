"""The arguments that several functions share. Tables have been `taken`: they are text for a path, or a DataFrame."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from coref_spark.api.frames import as_dataset, is_path
from coref_spark.columns import Column, Mentions
from coref_spark.constraints.pairs import Constraints, read_constraints, understand_constraints
from coref_spark.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.metrics import Labels
from coref_spark.model import Model
from coref_spark.reading.mentions import STANDARD, read_mentions, understand
from coref_spark.settings import Settings
from coref_spark.settings.loading import DEFAULTS, load_settings, nearest, settings_from
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Place
from coref_spark.updating.delta import Removals, read_removals, understand_removals
from coref_spark.uris import contains, shown

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Frame = TypeVar("Frame", default=Any)
else:
    from typing import TypeVar

    Frame = TypeVar("Frame")

log = logging.getLogger(__name__)
Path: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Path | Mapping[str, Any] | None
"""A TOML file, the name of a preset, or the same tables as a mapping."""
Columns: TypeAlias = Mapping[str, str] | None


def path_of(path: Any, argument: str) -> str:
    if not is_path(path) or not os.fspath(path):
        raise InputError(f"{argument} is {'empty' if is_path(path) else type(path).__name__}. Give a path or a URI.")
    return str(os.fspath(path))


def settings_of(config: Config, columns: Columns, base: Settings = DEFAULTS, also: Sequence[str] = ()) -> Settings:
    """The settings of a model or run, then those of `config`, with `columns` on top, which may `also` map these."""
    if isinstance(config, Mapping):
        settings = settings_from(config, base, "config")
    else:
        settings = load_settings(None if config is None else path_of(config, "config"), base)
    settings = settings_from({"input": {"columns": columns or {}}}, settings, "columns")
    for name, header in (columns or {}).items():
        if name not in (names := (*STANDARD, *also)):
            meant = f"{header}={name}" if header in names else f"{nearest(name, names)}={header}"
            raise InputError(
                f'--column {name}={header}: "{name}" is not a standard column. Did you mean {meant}? '
                f"The standard columns are {', '.join(names)}."
            )
    return settings


def model_of(model: Model | Path | None) -> Model | None:
    return model if model is None or isinstance(model, Model) else Model.load(path_of(model, "model"))


def whole_number(number: Any, argument: str) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or abs(int(number)) >= 1 << 63:
        raise InputError(f"{argument} is {number!r}. Give a whole number that fits in 64 bits.")
    return int(number)


def labelling(labels: Labels) -> Labels:
    if labels not in get_args(Labels):
        raise InputError(f'labels is {labels!r}. Give "partial" or "complete".')
    return labels


def paths_among(*tables: Any) -> list[str]:
    return [table for table in tables if isinstance(table, str)]


def check_model_place(out: str, *tables: Any) -> None:
    """Before the training, and even where it may overwrite."""
    check_outside_runs(out)
    for source in paths_among(*tables):
        if contains(out, source) and contains(source, out):
            raise InputError(f"--out {shown(out)} is also read as input. Give the model a file of its own.")


def mentions_in(
    engine: Engine,
    table: Any,
    settings: Settings,
    known: tuple[Column, ...] = (),
    columns: Columns = None,
    labels: bool = False,
) -> Mentions:
    """A table may lack a header that a run or a model remembers, but none of the `columns` that were given with it."""
    if table is None:
        raise InputError("mentions is None. Give a path or a DataFrame.")
    if isinstance(table, str):
        origin, read = shown(table), read_mentions(engine, table, settings.input, known, labels)
    else:
        origin = "the DataFrame"
        read = understand(engine, as_dataset(engine, table), settings.input, known, origin, labels)
    for name, header in (columns or {}).items():
        if read.count and name not in (*read.rows.schema.names, "entity_id"):
            raise InputError(
                f'{origin}: no column "{header}", which --column {name}={header} names. '
                f'The nearest is "{nearest(header, read.rows.schema.names)}".'
            )
    return read


def batch_in(
    engine: Engine, table: Any, settings: Settings, known: tuple[Column, ...], columns: Columns
) -> Mentions | None:
    """The mentions of an update. On a day without rows, many a tool writes not even a header."""
    with suppress(OSError):  # reading says what is wrong with the path
        if isinstance(table, str) and Place.at(table).size() == 0:
            log.warning("%s is an empty file, so no mention is added.", shown(table))
            return None
    return None if table is None else mentions_in(engine, table, settings, known, columns)


def constraints_in(engine: Engine, table: Any) -> Constraints:
    if table is None or isinstance(table, str):
        return read_constraints(engine, table)
    return understand_constraints(as_dataset(engine, table))


def removals_in(engine: Engine, table: Any, settings: Settings) -> Removals | None:
    if table is None or isinstance(table, str):
        return read_removals(engine, table, settings.input)
    return understand_removals(as_dataset(engine, table), settings.input)
