"""`spark-submit [OPTIONS] job.py HOME NAME`: carry out the plan of a run, and measure the result.

This file alone imports coref-spark. It imports none of its neighbours, since Spark sends it by itself.
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import fs

from coref_spark.cli.console import run_reporting
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import read_mentions, understood
from coref_spark.constraints.pairs import read_constraints
from coref_spark.engines import SUBMITTED, open_engine
from coref_spark.engines.dataset import Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.metrics import evaluate_labels
from coref_spark.migration import open_migrated
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import as_mapping, load_settings
from coref_spark.store import RunFolder
from coref_spark.store.folder import Location
from coref_spark.updating.backlog import Changes, fold, without_removed
from coref_spark.updating.removals import read_removals
from coref_spark.workflows.documents import Documents, read_documents
from coref_spark.workflows.evaluate import IDS, headed_as, read_gold
from coref_spark.workflows.resolve import Request, resolve
from coref_spark.workflows.update import Update, update

Record = dict[str, Any]


def main(home: str, name: str, master: str | None = SUBMITTED) -> int:
    return run_reporting(partial(carry_out, home, name, master), quiet=False)


def carry_out(uri: str, name: str, master: str | None) -> None:
    home = Location.at(uri)
    folder = home / "runs" / name
    if not (plan := (folder / "plan.json").read_json()):
        raise InputError(f"{folder} has no plan.json. Trigger the DAG anew, with a home that Spark can reach too.")
    earlier = open_migrated((home / "runs" / plan["base"] / "run").uri) if plan["base"] else None
    base = StoredRun.open(LocalEngine(), earlier) if earlier else None
    model = Model.load((home / plan["model"]).uri) if plan["model"] else None
    settings = _settings(home, plan, base.settings if base else model.settings if model else Settings())
    known = base.model.columns if base else model.columns if model else ()
    headed = headed_as(as_mapping(settings), str(folder)).input
    gold = read_gold(LocalEngine(), (home / plan["gold"]).uri, headed) if plan["gold"] else None
    with open_engine(master, settings) as engine:
        out = (folder / "run").uri
        folders = [(home / tables["documents"]).uri for tables in plan["batches"] if "documents" in tables]
        documents = read_documents(engine, folders, settings, out, False, base) if folders else None
        settings = documents.settings if documents else settings
        batch = _backlog(engine, home, plan, settings.input, known, base, documents)
        if base:
            request = Update(settings, batch.mentions, batch.removals, batch.constraints, documents=documents)
            run = update(replace(base, engine=engine), request, out)
            measures = _compared(engine, base.run, run, gold)
        else:
            batch = without_removed(engine, batch, settings.input, known)
            assert batch.mentions, "a first run is planned only once there are mentions"
            resolve(
                engine,
                batch.mentions,
                Request(settings, model, constraints=batch.constraints, documents=documents),
                out,
            )
            measures = {"earlier_mentions": 0, "reassigned_mentions": 0, "sample": None}
    (folder / "measures.json").write_json(measures)


def _settings(home: Location, plan: Record, start: Settings) -> Settings:
    if not plan["settings"]:
        return start
    if (file := home / plan["settings"]).is_local:
        return load_settings(file.path, start)
    with tempfile.TemporaryDirectory() as folder:
        fs.copy_files(file.path, copy := f"{folder}/{plan['settings']}", source_filesystem=file.system)
        return load_settings(copy, start)


def _backlog(
    engine: Engine,
    home: Location,
    plan: Record,
    settings: InputSettings,
    known: tuple[Column, ...],
    base: StoredRun | None,
    documents: Documents | None,
) -> Changes:
    """The documents of all the batches come first, so that any batch can remove or correct their mentions."""
    found = understood(documents.mentions, settings, known, False) if documents else None
    batches, columns = [Changes(found)] if found else [], known or (found.columns if found else ())
    for tables in plan["batches"]:
        uris = {kind: (home / path).uri for kind, path in tables.items()}
        mentions = read_mentions(engine, uris["mentions"], settings, columns) if "mentions" in uris else None
        removals = read_removals(engine, uris.get("removals"), settings)
        batches.append(Changes(mentions, removals, read_constraints(engine, uris.get("constraints"))))
        columns = columns or (mentions.columns if mentions else ())
    return fold(batches, settings, known, base and replace(base, engine=engine))


def _compared(engine: Engine, before: RunFolder, after: RunFolder, gold: pa.Table | None) -> Record:
    return {
        "earlier_mentions": after.manifest["counts"]["mentions"] - after.manifest["update"]["added"],
        "reassigned_mentions": after.manifest["changes"]["reassigned_mentions"],
        "sample": None if gold is None else _scores(engine, before, after, gold),
    }


def _scores(engine: Engine, before: RunFolder, after: RunFolder, gold: pa.Table) -> Record:
    """On the labelled mentions that both runs have, so that a harder sample does not pass for a worse run."""
    gold = gold.filter(gold["entity_id"].is_valid())
    assignments = (run.read(engine, "assignments").select(*IDS) for run in (before, after))
    old, new = (rows.map(partial(_among, gold), rows.schema).collect() for rows in assignments)
    if not len(gold := _among(new, _among(old, gold))):
        return {"mentions": 0}
    first, second = (evaluate_labels(rows, gold, "partial", "the labelled sample") for rows in (old, new))
    return {"mentions": first["labelled_mentions"], "before": first["b3_f1"], "after": second["b3_f1"]}


def _among(wanted: pa.Table, table: pa.Table) -> pa.Table:
    return table.filter(pc.is_in(table["mention_id"], wanted["mention_id"].combine_chunks()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
