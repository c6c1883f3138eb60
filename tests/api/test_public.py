"""What has been released is a promise: every line of public.txt must stay true.

Add a line for each new public name. `python -m tests.api.test_public RUN` prints them all, given a run of the example.
"""

import inspect
import json
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow.parquet as pq

import coref_spark as cs
from coref_spark import ml
from coref_spark.settings import Settings
from tests.project.test_docs import COMMANDS, setting_names
from tests.support.commands import EXAMPLE

PROMISES = Path(__file__).parents[1] / "public.txt"
METHODS = ("Run.annotate", "Run.table", "Run.follow", "Model.save", "Model.load", "Model.as_json")
TABLES = ("assignments", "entities", "tree", "constraints", "lineage", "changes")
MANIFEST = ("format_version", "version", "seed", "settings", "model", "counts", "update", "changes")


def calls(arguments, is_optional):
    """With all the arguments, and without the last if it may be left out."""
    return [arguments, arguments[:-1]] if arguments and is_optional(arguments[-1]) else [arguments]


def signature(name, function):
    """All that is positional or required shares a line, so that a new parameter breaks it unless it can be left out."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    shown = {each: each.name if each.default is each.empty else f"{each.name}={each.default!r}" for each in parameters}
    optional = [each for each in parameters if each.kind is each.KEYWORD_ONLY and each.default is not each.empty]
    positional = [each for each in parameters if each not in optional]
    for given in calls(positional, lambda each: each.default is not each.empty):
        yield f"python {name}({', '.join(shown[each] for each in given)})"
    yield from (f"python {name} {shown[each]}" for each in optional)


def python_names():
    for name in cs.__all__:
        if inspect.isfunction(value := getattr(cs, name)):
            yield from signature(name, value)
        else:
            bases = [base.__name__ for base in value.__bases__ if base is dict or issubclass(base, Exception)]
            yield f"python class {name}({', '.join(bases)})"
    for name in METHODS:
        owner, method = name.split(".")
        yield from signature(name, getattr(getattr(cs, owner), method))
    yield from (f"python Run.{name}" for name, value in vars(cs.Run).items() if isinstance(value, property))
    yield from (f"python Model.{field.name}" for field in fields(cs.Model) if field.name in ("weights", "training"))
    for stage in (getattr(ml, name)() for name in ml.__all__):
        for param in stage.params:
            default = f"={stage.getOrDefault(param)!r}" if stage.hasDefault(param) else ""
            yield f"python {type(stage).__module__}.{type(stage).__name__} {param.name}{default}"


def usage(action):
    return [*action.option_strings, action.metavar]


def commands():
    for command, parser in COMMANDS.items():
        needed = [each for each in parser._actions if each.required or not each.option_strings]
        positional = [each for each in needed if not each.option_strings]
        for given in calls(positional, lambda each: not each.required):
            words = (word for each in needed if each.option_strings or each in given for word in usage(each))
            yield " ".join(["command", command, *words])
        for action in parser._actions:
            if action not in needed and action.dest != "help":
                option = f"command {command} {action.option_strings[0]}"
                yield option if action.nargs == 0 else f"{option}={action.default}"
                yield from (f"{option} {choice}" for choice in action.choices or ())


def keys(prefix, value):
    for item in value if isinstance(value, list) else [value]:
        for key, inner in item.items() if isinstance(item, dict) else ():
            yield f"{prefix}{key}"
            yield from keys(f"{prefix}{key}.", inner)


def results(path):
    run = cs.update(path, constraints=cs.load(path).assignments[:1].assign(left="m001", right="m002", relation="same"))
    for table in TABLES:
        for field in pq.read_table(Path(run.path) / table).schema:
            yield f"table {table} {field.name} {str(field.type).replace('large_', '').partition('<')[0]}"
    manifest = {name: run.manifest[name] for name in MANIFEST}
    yield from keys("manifest ", manifest | {"settings": None, "model": dict.fromkeys(manifest["model"])})
    yield from keys("evaluate ", cs.evaluate(run, EXAMPLE))
    yield from keys("explain ", json.loads(json.dumps(cs.explain(run, "m001", "m002").as_json())))
    yield from (f"lookup {name}" for name in cs.lookup(run, "Daniel Voss").columns)
    yield from (f"export {name}" for name in run.rows.columns)


def surface(run):
    settings = (f"setting {table}.{name}" for table, name in setting_names(Settings()))
    return list(dict.fromkeys([*commands(), *python_names(), *settings, *results(run)]))


def test_no_promise_is_broken(example_run):
    kept = set(surface(example_run))
    assert [promise for promise in PROMISES.read_text().splitlines() if promise not in kept] == []


if __name__ == "__main__":
    print("\n".join(surface(sys.argv[1])))
