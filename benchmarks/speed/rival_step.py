"""One step of a rival, by its own functions, in a process whose time and memory are the rival's alone.

    rival_step.py TOOLS splink|linear train|resolve INPUT MODEL [OUT]

Prints the seconds that the rival would report for the step, which leave out its imports and the writing of results.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd


def train_splink(tool: ModuleType, source: Path) -> Any:
    return tool.fit(source)


def resolve_splink(tool: ModuleType, source: Path, model: Any) -> pd.DataFrame:
    return tool.resolve(source, *model)


def train_linear(tool: ModuleType, source: Path) -> Any:
    rival = tool.PairsThenLinkage("linear")
    rival.fit(pd.read_parquet(source))
    fitted = {name: getattr(rival.classifier, name) for name in ("coef_", "intercept_", "classes_")}
    return rival.threshold, {name: (array.tolist(), array.dtype.name) for name, array in fitted.items()}


def resolve_linear(tool: ModuleType, source: Path, model: Any) -> pd.DataFrame:
    rival = tool.PairsThenLinkage("linear")
    rival.threshold, fitted = model
    for name, (items, kind) in fitted.items():
        setattr(rival.classifier, name, np.array(items, kind))
    return rival.predict(pd.read_parquet(source))


RIVALS: dict[str, tuple[str, Callable[..., Any], Callable[..., pd.DataFrame]]] = {
    "splink": ("rival_splink", train_splink, resolve_splink),
    "linear": ("rivals", train_linear, resolve_linear),
}


def main(tools: str, rival: str, step: str, source: str, model: str, out: str = "") -> None:
    sys.path.insert(0, tools)
    module, train, resolve = RIVALS[rival]
    tool, started = import_module(module), time.perf_counter()
    if step == "train":
        Path(model).write_text(json.dumps(train(tool, Path(source))))
        print(time.perf_counter() - started)
    else:
        predicted = resolve(tool, Path(source), json.loads(Path(model).read_text()))
        print(time.perf_counter() - started)
        predicted.to_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
