"""A model: weights by name, and the settings under which they hold."""

import json
import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args

from coref_spark.columns.column import Column
from coref_spark.errors import InputError
from coref_spark.scoring.network import Network
from coref_spark.settings import Settings
from coref_spark.settings.choices import Regulariser
from coref_spark.settings.loading import as_mapping, settings_from
from coref_spark.store import check_outside_runs, write_atomically
from coref_spark.store.checksums import digest
from coref_spark.store.folder import Location
from coref_spark.wording import html_summary

MODEL_VERSION = 3
Weights = dict[str, dict[str, float]]
"""By group and feature. The groups are `structure`, `name:RELATION` and `field:FIELD`. The group `chance` holds for
each bag the cosine of unrelated mentions."""
_RENAMED = {
    "estranged": "no_overlap_by_size",
    "attracted": "match_by_larger_size",
    "sized": "match_by_smaller_size",
    "name:claim": "name:dominance",
    "name:akin": "name:compatible",
    "rare_if_akin": "rare_if_compatible",
    "different_if_akin": "different_if_compatible",
}
"""Today's names for the groups and features of formats 1 and 2."""
_ROW_OF_NUMBERS = re.compile(r"\[\n[-+.e\d,\s]+\]")
_METHOD = ("features", "model", "chain", "rounds", "selection")
_TUNED = (*get_args(Regulariser), "tuned_size")
_LEGEND = "`coref-spark report` shows what each field adds to a merge in all."
_MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Model:
    """What `train` learned. It holds no name, word or label of the rows that it learned from."""

    weights: Weights
    settings: Settings
    columns: tuple[Column, ...] = ()
    training: dict[str, Any] | None = None
    """How it was trained and how well it scored."""
    network: Network | None = None
    """Its output is added to the weighted sum. A model of format 1 has none."""

    def __repr__(self) -> str:
        rows = self._field_table()
        widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
        table = [field.ljust(widths[0]) + "".join(map(str.rjust, cells, widths[1:])) for field, *cells in rows]
        return "\n".join([_quality(self.training or {}), "", *table, "", _LEGEND])

    def _repr_html_(self) -> str:
        headers, *rows = self._field_table()
        return html_summary([_quality(self.training or {}), _LEGEND], headers, rows)

    def _field_table(self) -> list[list[str]]:
        """The weights as they are stored. Only the scorer knows what they come to, so nothing is derived here."""
        if self.network:  # whose weights say nothing one by one
            return [["Column", "Kind"], *([column.name, column.kind.replace("_", " ")] for column in self.columns)]
        groups = [group for group in self.weights if group.startswith("field:")]
        fields = {group.removeprefix("field:"): self.weights[group] for group in groups}
        features = list(dict.fromkeys(feature for own in fields.values() for feature in own))
        rows = [[field, *(f"{own.get(feature, 0.0):.2f}" for feature in features)] for field, own in fields.items()]
        return [["Field", *features], *rows]

    def save(self, path: str | Path) -> None:
        check_outside_runs(str(path))
        write_atomically(str(path), readable_json(self.as_json()).encode())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        place = Location.at(str(path))
        try:
            if not place.is_file():
                cause = "is a folder, and a model is one JSON file" if place.exists() else "no such file"
                raise InputError(f"{place}: {cause}. Give the model that `train` wrote.")
            with place.system.open_input_stream(place.path) as file:
                content = file.read(_MOST_BYTES)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise InputError(f"{place}: cannot be read ({cause}). Check the path and its permissions.") from None
        try:
            stored = json.loads(content)
        except (ValueError, RecursionError):
            raise InputError(
                f"{place} is damaged, or is no model: it is not JSON. Give the file that `train` wrote."
            ) from None
        return cls.from_json(stored, str(place))

    def tuned(self, settings: Settings) -> Settings:
        """Constants that training started from give way to those it found, so one preset serves both commands."""
        started = (self.training or {}).get("tuned_from") or {}
        if started.items() <= tuned_constants(settings).items():
            found = {name: getattr(self.settings.model, name) for name in started}
            return replace(settings, model=replace(settings.model, **found))
        return settings

    def digest(self) -> str:
        weights = [self.weights, self.network and self.network.as_json()]
        return digest(weights)

    def as_json(self) -> dict[str, Any]:
        settings = {name: table for name, table in as_mapping(self.settings).items() if name in _METHOD}
        settings["model"].pop("defaults", None)
        settings |= {"input": {"columns": mapped}} if (mapped := self.settings.input.columns) else {}
        columns = [{**vars(column), "centre": list(column.centre)} for column in self.columns]
        stored = {"format_version": MODEL_VERSION, "weights": self.weights, "settings": settings, "columns": columns}
        stored |= {"network": self.network.as_json()} if self.network else {}
        return stored | ({"training": self.training} if self.training else {})

    @classmethod
    def from_json(cls, stored: Any, origin: str) -> Self:
        try:
            if (version := stored["format_version"]) > MODEL_VERSION:
                raise InputError(
                    f"{origin} has model format {version}, and this release reads up to {MODEL_VERSION}. "
                    "Upgrade coref-spark."
                )
            weights = {
                group: {name: _finite(w) for name, w in found.items()} for group, found in stored["weights"].items()
            }
            columns = tuple(replace(Column(**column), centre=tuple(column["centre"])) for column in stored["columns"])
            settings, training = settings_from(stored["settings"], Settings(), origin), stored.get("training")
            if version == 1:
                settings = replace(settings, features=replace(settings.features, spelling=False))
                return cls(_renamed(_of_format_1(weights)), settings, columns, training)
            network = Network.from_json(stored["network"]) if "network" in stored else None
            if version == 2:
                settings = replace(settings, features=replace(settings.features, whole_row=True))
                weights = _renamed(weights)
                network = network and replace(network, inputs=tuple((_today(a), _today(b)) for a, b in network.inputs))
            return cls(weights, settings, columns, training, network)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{origin} is damaged, or is no model ({error!r}). Give the file that `train` wrote."
            ) from None


def readable_json(stored: dict[str, Any]) -> str:
    """Indented, with each list of numbers on one line."""
    text = json.dumps(stored, indent=1, ensure_ascii=False)
    return _ROW_OF_NUMBERS.sub(lambda row: "".join(row[0].split()), text) + "\n"


def tuned_constants(settings: Settings) -> dict[str, float]:
    """Those of the regularisers' settings that are set."""
    return {name: value for name in _TUNED if (value := getattr(settings.model, name))}


def _quality(training: dict[str, Any]) -> str:
    if "b3_f1" in training:
        how = (
            "cross-validated on held-out names"
            if training.get("cross_validated")
            else "on the training rows (too few names to hold out)"
        )
        return f"B³ F1 {training['b3_f1']:.4f}, {how}."
    if pairs := training.get("labelled_pairs"):
        return f"Learned from {pairs:,} pairs. Pairs alone give no B³ F1: check a run with evaluate."
    return "The model has no record of its training."


def _finite(weight: Any) -> float:
    if not math.isfinite(weight):
        raise ValueError(f"a weight is {weight}")
    return float(weight)


def _today(name: str) -> str:
    return _RENAMED.get(name, name)


def _renamed(weights: Weights) -> Weights:
    return {_today(group): {_today(name): weight for name, weight in own.items()} for group, own in weights.items()}


def _of_format_1(weights: Weights) -> Weights:
    """There, another legal form was only another spelling."""
    found = {group: own for group, own in weights.items() if group != "blend"}
    return {"name:legal_form": found["name:respelled"]} | found if "name:respelled" in found else found
