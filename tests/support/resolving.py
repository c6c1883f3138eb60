"""Resolving through the command line, for tests that only want the result."""

import itertools
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.cli import main
from tests.support.commands import entity_of

_NUMBERS = itertools.count()


def saved(rows, folder):
    if isinstance(rows, list | pa.Table):
        path = folder / f"input-{next(_NUMBERS)}.parquet"
        pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, path)
        return path
    return rows


def status_of(command, rows, folder, *options, settings=""):
    """The exit status, and the --out."""
    out, config = folder / f"out-{next(_NUMBERS)}", folder / f"settings-{next(_NUMBERS)}.toml"
    config.write_text(settings)
    words = [command, saved(rows, folder), "--out", out, "--config", config, "--quiet", *options]
    return main([str(word) for word in words]), out


def run(command, rows, folder, *options, settings=""):
    status, out = status_of(command, rows, folder, *options, settings=settings)
    assert status == 0
    return out


def resolved(rows, folder, *options, settings=""):
    return entity_of(run("resolve", rows, folder, *options, settings=settings))


def partition(entities):
    groups = defaultdict(set)
    for mention, entity in entities.items():
        groups[entity].add(mention)
    return {frozenset(group) for group in groups.values()}
