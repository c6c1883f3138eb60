import hashlib
import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coref_spark.cli import main
from coref_spark.columns.mentions import understand
from coref_spark.constraints.pairs import read_constraints
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import packed
from coref_spark.kernels.parts import TOKEN
from coref_spark.rounds.rows import SUBTREES, Subtrees
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.model import Model
from coref_spark.settings.loading import settings_from
from coref_spark.store import open_run
from coref_spark.store.checksums import manifest_checksum
from coref_spark.updating.removals import read_removals
from coref_spark.workflows.update import Update, update
from tests.support.commands import entity_of, manifest_of, rows_of
from tests.support.updating import NEVER_REFRESH, PEOPLE, Runs, check_changes, check_whole, members_of

OLD, NEW = [row for n, row in enumerate(PEOPLE) if n % 10], PEOPLE[::10]
PUBLIC = ("assignments", "entities", "tree", "mentions", "constraints", "lineage", "changes")


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("first")).resolve(OLD)


def ids(rows):
    return [row["mention_id"] for row in rows]


def contents(run):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in run.rglob("*") if path.is_file()}


def test_new_mentions_join_stored_entities(runs, first):
    second = runs.update(first, NEW)
    check_whole(second, ids(PEOPLE))
    check_changes(first, second)
    before, after = entity_of(first), entity_of(second)
    assert not manifest_of(second)["update"]["refreshed"]
    assert np.mean([after[mention] in before.values() for mention in ids(NEW)]) > 0.75


def test_nearly_all_stored_mentions_keep_their_ids(runs, first):
    before, after = entity_of(first), entity_of(runs.update(first, NEW))
    assert np.mean([after[mention] == entity for mention, entity in before.items()]) > 0.95


def test_a_mention_joins_a_large_entity_without_a_chain_and_many_start_one(runs, first):
    largest = max(members_of(first).values(), key=len)
    copies = [row | {"mention_id": f"again-{row['mention_id']}"} for row in OLD if row["mention_id"] in largest]
    never_settled = "[chain]\nhastings = true"
    few, many = (runs.update(first, batch, config=never_settled) for batch in (copies[:1], copies))
    assert largest | set(ids(copies[:1])) in members_of(few).values()
    assert [any(done["proposed"] for done in manifest_of(run)["rounds"][1:]) for run in (few, many)] == [False, True]


def test_new_mentions_search_by_every_key(runs, first):
    batch = [*NEW, {"mention_id": "x", "name": "Xqzvy Wwkpt"}]
    second = runs.update(first, batch)
    forest, layout = pq.read_table(second / "forest"), StoredRun.open(LocalEngine(), open_run(str(second))).job().layout
    assert forest["keys"] == Subtrees.read(forest, len(layout)).as_table(layout, SUBTREES)["keys"]


@pytest.mark.parametrize("can_link", [True, False])
def test_the_old_run_is_untouched_and_the_new_one_outlives_it(runs, first, monkeypatch, can_link):
    old = shutil.copytree(first, runs.folder / "old")
    before = contents(old)
    if not can_link:
        monkeypatch.setattr(os, "link", lambda *_: os.stat(runs.folder / "absent"))
    second = runs.update(old, NEW)
    assert contents(old) == before
    shutil.rmtree(old)
    check_whole(runs.update(second, remove=ids(NEW)), ids(OLD))


def test_the_same_batch_again_or_an_empty_one_changes_nothing(runs, first):
    second = runs.update(first, NEW, remove=["m002"], constraints=[("m001", "m003", "same")])
    (header := runs.folder / "empty.csv").write_text("mention_id,name\n")
    (nothing := runs.folder / "nothing.csv").touch()
    for again in (
        runs.update(second, NEW, remove=["m002"], constraints=[("m003", "m001", "same")]),
        runs.update(second, header),
        runs.update(second, nothing),
        runs.update(second),
    ):
        assert not rows_of(again, "changes")
        assert all(rows_of(again, table) == rows_of(second, table) for table in PUBLIC[:-1])


def test_rows_without_ids_are_known_again_by_their_content(runs):
    rows = [{"name": row["name"], "context": row["context"]} for row in PEOPLE[:40]]
    second = runs.update(runs.resolve(rows[:36]), rows[30:])
    assert manifest_of(second)["update"] == {
        "added": 4,
        "replaced": 0,
        "removed": 0,
        "unchanged": 6,
        "refreshed": False,
    }


def test_a_known_id_with_new_content_replaces_the_mention(runs, first):
    edited = {"mention_id": OLD[0]["mention_id"], "name": "Xqzvy Wwkpt", "context": "", "doc_id": None}
    second = runs.update(first, [edited])
    check_whole(second, ids(OLD))
    check_changes(first, second)
    assert {edited["mention_id"]} in members_of(second).values()
    assert OLD[0] | edited in rows_of(second, "mentions")


def tokens_of(run):
    return set(packed(pq.read_table(run / "forest")["tokens"], TOKEN).data["id"].tolist())


def test_no_text_or_bag_of_a_removed_mention_is_left(runs):
    rows = [{"mention_id": f"p{n}", "name": row["name"], "doc_id": f"d{n // 2}"} for n, row in enumerate(PEOPLE[:12])]
    secret = {"mention_id": "secret", "name": "Xqzvy Wwkpt", "doc_id": "d1"}
    held, never = runs.resolve([*rows, secret]), runs.resolve(rows)
    erased = runs.update(held, remove=["secret"])
    assert not manifest_of(erased)["update"]["refreshed"]
    assert tokens_of(held) > tokens_of(never) == tokens_of(erased)
    for table in (*PUBLIC, "forest"):
        assert "Xqzvy" not in repr(rows_of(erased, table)) and "secret" not in repr(rows_of(erased, table))
    recounted = runs.update(erased, config="[update]\nrefresh_after = 0")
    assert rows_of(recounted, "statistics") == rows_of(never, "statistics") == rows_of(erased, "statistics")


def test_a_removal_outranks_the_batch_and_its_constraints(runs, first, capsys):
    second = runs.update(first, NEW, remove=["m001", "nobody"], constraints=[("m001", "m002", "same")])
    check_whole(second, ids(PEOPLE[1:]))
    assert not rows_of(second, "constraints")
    warnings = capsys.readouterr().err
    assert 'no mention has: 1, such as "nobody"' in warnings and "left out: 1." in warnings and "lapse" in warnings


def test_an_id_is_not_reused_when_removed_rows_come_back(runs, first):
    entity, mentions = max(members_of(first).items(), key=lambda item: len(item[1]))
    without = runs.update(first, remove=sorted(mentions))
    back = runs.update(without, [row for row in OLD if row["mention_id"] in mentions])
    check_changes(without, back)
    assert entity not in members_of(back)
    assert {"entity_id": entity, "successor_id": None} in rows_of(back, "lineage")


def test_everything_can_be_removed_and_added_again(runs):
    empty = runs.update(runs.resolve(PEOPLE[:9], config=NEVER_REFRESH), remove=ids(PEOPLE[:9]))
    check_whole(empty, [])
    check_whole(runs.update(empty, PEOPLE[:5]), ids(PEOPLE[:5]))
    check_whole(runs.update(runs.resolve([]), PEOPLE[:5]), ids(PEOPLE[:5]))


def test_growth_adds_up_to_a_refresh_which_finds_what_a_full_run_does(runs, example_run):
    first = runs.resolve(PEOPLE[:220])
    second = runs.update(first, PEOPLE[220:260])
    third = runs.update(second, PEOPLE[260:])
    assert [manifest_of(run)["update"]["refreshed"] for run in (second, third)] == [False, True]
    assert manifest_of(first)["model"] == manifest_of(second)["model"]
    assert manifest_of(third)["model"]["weights"] == manifest_of(example_run)["model"]["weights"]
    assert sorted(map(sorted, members_of(third).values())) == sorted(map(sorted, members_of(example_run).values()))
    check_changes(second, third)


def test_settings_that_stored_bags_depend_on_force_a_refresh(runs, first):
    second = runs.update(first, config='[features]\ndistinct = ["doc_id"]')
    assert manifest_of(second)["update"]["refreshed"]
    entities = entity_of(second)
    assert len({(entities[row["mention_id"]], row["doc_id"]) for row in OLD}) == len(OLD)


def test_a_batch_may_bring_other_columns_and_types(runs, capsys):
    first = runs.resolve([row | {"year": 1990 + n % 7, "key": "a"} for n, row in enumerate(PEOPLE[:40])])
    second = runs.update(
        first, [{"mention_id": "x", "name": "Wei Chen", "year": "n/a", "city": "Leeds"}], remove=["m002"]
    )
    assert "no evidence before a refresh: city" in capsys.readouterr().err
    assert {row["year"] for row in rows_of(second, "mentions")} == {"n/a", *map(str, range(1990, 1997))}
    check_whole(second, ["x", "m001", *ids(PEOPLE[2:40])])


def test_ids_from_keeps_ids_lineage_and_constraints_under_new_settings(runs, first):
    pairs = [("m002", "m100", "same"), ("m003", "m004", "different")]
    gone = next(members for members in members_of(first).values() if min(members) > "m100")
    second = runs.update(first, remove=sorted(gone), constraints=pairs)
    rebuilt = runs.resolve(PEOPLE, "--ids-from", second, config="[selection]\nthreshold = 1.0")
    assert rows_of(second, "lineage") and rows_of(rebuilt, "constraints") == rows_of(second, "constraints")
    check_whole(rebuilt, ids(PEOPLE))
    check_changes(second, rebuilt)


@pytest.mark.parametrize("inside", ["", "next", ".."])
def test_out_must_lie_apart_from_the_run(first, inside, capsys):
    assert main(["update", str(first), "--out", str(first / inside), "--overwrite"]) == 2
    assert "never modified" in capsys.readouterr().err


def test_the_same_update_again_finds_its_run_and_another_is_refused(runs, first, capsys):
    second = runs.update(first, NEW)
    before = contents(second)
    assert main(["update", str(first), str(runs.file(NEW)), "--out", str(second)]) == 0
    assert main(["update", str(first), str(runs.file(NEW[::-1])), "--out", str(second)]) == 2
    assert "differs in labels, headers or order" in capsys.readouterr().err
    assert main(["update", str(first), str(runs.file(NEW[1:])), "--out", str(second)]) == 2
    assert "differs in input" in capsys.readouterr().err and contents(second) == before


def _rewritten(change):
    def damage(run):
        manifest = change(manifest_of(run))
        (run / "manifest.json").write_text(json.dumps(manifest | {"checksum": manifest_checksum(manifest)}))

    return damage


def _zeroed(run):
    for file in (run / "forest").iterdir():
        file.write_bytes(bytes(file.stat().st_size))


def _one_bit_flipped(run):
    file = max((run / "forest").iterdir(), key=lambda file: file.stat().st_size)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_rewritten(lambda found: found | {"format_version": 99}), "Upgrade coref-spark"),
        (_rewritten(lambda found: found | {"model": found["model"] | {"format_version": 99}}), "Upgrade coref-spark"),
        (_rewritten(lambda found: found | {"statistics": {}}), "missing required field `mentions`"),
        (lambda run: shutil.rmtree(run / "forest"), "is missing"),
        (_zeroed, "parquet does not hold the bytes"),
        (_one_bit_flipped, "parquet does not hold the bytes"),
    ],
)
def test_a_newer_or_damaged_run_is_refused(runs, first, damage, message, capsys):
    damage(copy := shutil.copytree(first, runs.folder / "copy"))
    assert not runs.update(copy, NEW, status=2).exists()
    assert message in capsys.readouterr().err


def test_either_engine_refuses_a_damaged_page(engine, first, tmp_path):
    _one_bit_flipped(copy := shutil.copytree(first, tmp_path / "copy"))
    with pytest.raises(InputError, match=r"forest/.*parquet is damaged"):
        engine.read_parquet(str(copy / "forest")).cache()


@pytest.mark.parametrize("entities", [2, 20, 100])
def test_a_given_number_of_entities_does_not_bind_strangers(runs, entities):
    run = runs.resolve(OLD, "--entities", entities)
    strangers = [{"mention_id": name, "name": name} for name in ("Xqzvy Wwkpt", "Olufemi Abernathy", "Yuki Drummond")]
    later = runs.update(runs.update(run, strangers[:1]), strangers[1:])
    assert members_of(later).items() >= members_of(run).items()
    assert len(members_of(later)) == len(members_of(run)) + len(strangers)
    refreshed = members_of(runs.update(later, NEW, config="update.refresh_after = 0"))
    assert all({row["mention_id"]} in refreshed.values() for row in strangers)


def test_a_header_that_is_named_must_be_in_the_batch(runs, first, capsys):
    runs.update(first, [{"name": "Wei Chen", "text": "noodles"}], "--column", "context=txet", status=2)
    assert 'no column "txet", which --column context=txet names. The nearest is "text"' in capsys.readouterr().err


def test_the_preset_that_training_started_from_keeps_what_it_tuned(runs):
    tuned = settings_from({"model": {"node_count": 0.4, "tuned_size": 60}})
    model = Model.load(Path(__file__).parents[1] / "fixtures" / "format-1" / "model.json")
    replace(model, settings=tuned, training={"tuned_from": {"node_count": 0.1}}).save(path := runs.folder / "m.json")
    second = runs.update(runs.resolve(OLD[:40], "--model", path), NEW[:2], config="[model]\nnode_count = 0.1")
    assert not manifest_of(second)["update"]["refreshed"]
    assert manifest_of(second)["settings"]["model"]["node_count"] == 0.4


def test_either_engine_updates_the_other_s_run_alike(spark_engine, first, tmp_path):
    def updated(engine, run, name, rows, remove, pairs):
        def table(rows):
            return engine.distribute(pa.Table.from_pylist(rows))

        stored = StoredRun.open(engine, open_run(str(run)))
        request = Update(
            stored.settings,
            understand(table(rows), stored.settings.input, stored.model.columns),
            read_removals(engine, table([{"mention_id": remove}]), stored.settings.input),
            read_constraints(
                engine, table([dict(zip(("left", "right", "relation", "weight"), row, strict=True)) for row in pairs])
            ),
        )
        update(stored, request, str(tmp_path / name))
        return tmp_path / name

    pairs = [("m002", "m100", "same", None), ("m003", "m004", "different", None), ("m005", "m200", "same", 3.0)]
    rows = [*NEW[1:], OLD[40] | {"name": "Wei Chen"}]
    local, spark = (
        updated(engine, first, name, rows[::order], "m050", pairs[::order])
        for engine, name, order in ((LocalEngine(), "local", 1), (spark_engine, "spark", -1))
    )
    later = [updated(LocalEngine(), run, f"after-{run.name}", NEW[:1], "m060", pairs[:1]) for run in (local, spark)]
    for table in PUBLIC:
        assert rows_of(local, table) == rows_of(spark, table)
        assert rows_of(later[0], table) == rows_of(later[1], table)


def contradicts(pairs):
    """By a slow closure of the `same` pairs."""
    groups = []
    for pair in (pair for pair, relation in pairs.items() if relation == "same"):
        groups = [pair.union(*(group for group in groups if group & pair)), *(g for g in groups if not g & pair)]
    return any(pair <= group for pair, relation in pairs.items() if relation == "different" for group in groups)


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_adds_edits_removals_and_constraints(runs, seed):
    rng, pool = random.Random(seed), PEOPLE[:60]
    config = [
        "",
        NEVER_REFRESH,
        NEVER_REFRESH + "[rounds]\nunit_size = 4\nparts = 2",
        NEVER_REFRESH + "[selection]\nthreshold = 2",
    ][seed]
    live, pairs, used = set(ids(pool[:30])), {}, set()
    run = runs.resolve(pool[:30], config=config)
    for _ in range(10):
        batch = [
            rng.choice([row, row | {"name": rng.choice([*pool, {}]).get("name")}])
            for row in rng.sample(pool, rng.randrange(8))
        ]
        removed = rng.sample(sorted(live), rng.randrange(4))
        after, together = (live | set(ids(batch))) - set(removed), rng.choice(list(members_of(run).values()))
        withdrawn = rng.sample(list(pairs), min(len(pairs), rng.randrange(2)))
        kept = {pair: relation for pair, relation in pairs.items() if pair not in withdrawn and pair <= after}
        choices = [sorted(after), *[sorted(together & after)] * (len(together & after) > 1)]
        drawn = [frozenset(rng.sample(rng.choice(choices), 2)) for _ in range(rng.randrange(6))]
        given = {pair: rng.choice(["same", "different"]) for pair in drawn if pair not in kept}
        rows = [
            (*sorted(pair), relation)
            for pair, relation in [*given.items(), *((pair, "withdraw") for pair in withdrawn)]
        ]
        refused = contradicts(kept | given)
        new = runs.update(run, batch, remove=removed, constraints=rows, status=2 * refused)
        if refused:
            continue
        live, pairs, used = after, kept | given, used | members_of(run).keys()
        check_whole(new, live)
        check_changes(run, new)
        assert {frozenset((row["left"], row["right"])): row["relation"] for row in rows_of(new, "constraints")} == pairs
        assert not (members_of(new).keys() - members_of(run).keys()) & used
        run = new
