"""The whole pipeline in process: what it promises of every run."""

import random
from collections import Counter

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from benchmarks.synthetic import write_mentions
from coref_spark.engines.local import engine as local
from coref_spark.metrics import evaluate_labels
from tests.support.commands import EXAMPLE, entity_of, manifest_of
from tests.support.resolving import partition, resolved, run, status_of

SMALL_UNITS = "[rounds]\nunit_size = 16\npanel = 8\nmost = 20\ntolerance = 0"


@pytest.fixture(scope="module")
def example():
    return pa.csv.read_csv(EXAMPLE)


def test_example_is_resolved_well(example, example_run):
    assert evaluate_labels(pq.read_table(example_run / "assignments"), example)["b3_f1"] > 0.92


def test_tables_agree_with_each_other(example, example_run):
    found, entities = entity_of(example_run), pq.read_table(example_run / "entities").to_pylist()
    assert sorted(found) == sorted(example["mention_id"].to_pylist())
    assert {entity["entity_id"]: entity["size"] for entity in entities} == Counter(found.values())
    for entity in entities:
        names = {row["name"] for row in example.to_pylist() if found[row["mention_id"]] == entity["entity_id"]}
        assert sorted([entity["name"], *entity["aliases"]]) == sorted(names)
    assert all(0 <= value <= 1 for value in pq.read_table(example_run / "assignments")["confidence"].to_pylist())


def test_tree_has_one_root_and_each_entity_is_a_subtree(example_run):
    nodes = {node["node_id"]: node for node in pq.read_table(example_run / "tree").to_pylist()}
    children = Counter(node["parent_id"] for node in nodes.values())
    assert children[None] == 1
    assert all((children[key] == 0) if node["mention_id"] else (children[key] >= 2) for key, node in nodes.items())
    tops = {}
    for node in nodes.values():
        if mention := node["mention_id"]:
            while nodes[node["parent_id"]]["entity_id"]:
                node = nodes[node["parent_id"]]
            tops[mention] = node["node_id"]
    assert partition(tops) == partition(entity_of(example_run))


def test_order_batches_threads_and_labels_change_nothing(tmp_path, monkeypatch):
    write_mentions(tmp_path / "mentions.parquet", 3000)
    table = pq.read_table(tmp_path / "mentions.parquet")
    expected = pq.read_table(run("resolve", table, tmp_path, settings=SMALL_UNITS) / "assignments")
    corrupt = table.drop_columns("entity_id").append_column("entity_id", pa.array(["x"] * len(table)))
    monkeypatch.setattr(local, "BATCH_BYTES", 50_000)
    monkeypatch.setattr(local.LocalEngine.__init__, "__defaults__", (3,))
    shuffled = corrupt.take(random.Random(0).sample(range(len(table)), len(table)))
    found = pq.read_table(run("resolve", shuffled, tmp_path, settings=SMALL_UNITS) / "assignments")
    assert found.sort_by("mention_id") == expected.sort_by("mention_id")


def test_hundreds_of_bearers_of_one_name_find_their_own(tmp_path):
    """Each person has twelve words, of which a mention has seven. Sorting by any one of them leaves most apart."""
    draw = random.Random(0)
    words = {who: ["".join(draw.choices("bcdfghklmnprtvz", k=6)) for _ in range(12)] for who in range(400)}
    rows = [
        {"mention_id": f"{who}-{number}", "name": "Odile Brandvold", "context": " ".join(draw.sample(own, 7))}
        for who, own in words.items()
        for number in range(3)
    ]
    truth = {row["mention_id"]: row["mention_id"].split("-")[0] for row in rows}
    assert partition(resolved(rows, tmp_path)) == partition(truth)


@pytest.mark.parametrize(("endings", "inflecting"), [(("a", "y", "e", "u"), True), (("a",) * 4, False)])
def test_an_inflecting_language_is_noticed(endings, inflecting, tmp_path):
    draw = random.Random(0)
    stems = ["".join(draw.choices("bdklmnprz", k=6)).title() for _ in range(300)]
    names = [f"{stems[n]}{ending} {stems[n + 50]}{ending}" for n in range(50) for ending in endings] + stems[100:]
    statistics = manifest_of(run("resolve", pa.table({"name": names}), tmp_path))["statistics"]
    assert (statistics["inflection"] > 0.5) == inflecting


def test_a_bare_surname_does_not_bridge_two_given_names(tmp_path):
    context = "the council voted on the harbour budget"
    names = ["Ilse Varga"] * 10 + ["Varga"] * 20 + ["Tomas Varga"] * 10
    rows = [{"mention_id": f"m{n}", "name": name, "context": f"{context} {n}"} for n, name in enumerate(names)]
    found = resolved(rows, tmp_path)
    assert not {found[f"m{n}"] for n in range(10)} & {found[f"m{n}"] for n in range(30, 40)}


def test_name_with_more_mentions_than_a_unit_resolves_whole(tmp_path):
    draw = random.Random(0)
    topics = {
        "pilot": "harbour tanker tide berth tug channel cargo",
        "poet": "sonnet verse rhyme stanza prize ode lyric",
    }
    rows = [
        {"mention_id": f"{who}{number}", "name": "Odile Brandvold", "context": " ".join(draw.sample(words.split(), 4))}
        for who, words in topics.items()
        for number in range(600)
    ]
    truth = {row["mention_id"]: row["mention_id"].rstrip("0123456789") for row in rows}
    assert partition(resolved(rows, tmp_path)) == partition(truth)


def test_names_without_a_common_first_key_meet_in_later_rounds(tmp_path):
    names = ["Orla Tervonen", "Tervonen", "Orla Tervonnen", "O. Tervonen", "Baltic Ferry League", "BFL"]
    contexts = ["geologist who drills ice cores"] * 4 + ["ferry timetable and winter fares"] * 2
    rows = [{"mention_id": name, "name": name, "context": text} for name, text in zip(names, contexts, strict=True)]
    assert len(partition(resolved(rows, tmp_path, settings="rounds.most = 1"))) > 3
    assert partition(resolved(rows, tmp_path)) == {frozenset(names[:4]), frozenset(names[4:])}


def test_random_redistribution_brings_an_entity_together_too(tmp_path):
    rows = [{"mention_id": str(number), "name": ["Ilse Varga", "Tomas Reyes"][number % 2]} for number in range(200)]
    out = run("resolve", rows, tmp_path, settings=SMALL_UNITS + '\nredistribution = "random"\nparts = 2')
    assert manifest_of(out)["rounds"][0]["entities"] > 20
    assert partition(entity_of(out)) == partition({row["mention_id"]: row["name"] for row in rows})


@pytest.mark.parametrize("entities", [1, 20, 46, 150, 293])
def test_count_of_entities_can_be_given(entities, tmp_path):
    assert len(partition(resolved(EXAMPLE, tmp_path, "--entities", entities))) == entities


@pytest.mark.parametrize("entities", [0, 294])
def test_impossible_count_is_refused(entities, tmp_path, capsys):
    assert status_of("resolve", EXAMPLE, tmp_path, "--entities", entities)[0] == 2
    assert "from 1 to 293" in capsys.readouterr().err


@pytest.mark.parametrize("names", [[], ["Ilse Varga"], [None], [None, "", "?!"]])
def test_smallest_inputs(names, tmp_path):
    table = pa.table(
        {"mention_id": pa.array(map(str, range(len(names))), pa.string()), "name": pa.array(names, pa.string())}
    )
    out = run("resolve", table, tmp_path)
    assert len(partition(entity_of(out))) == len(pq.read_table(out / "entities")) == len(names)


def test_useless_columns_change_nothing(example, example_run, tmp_path):
    useless = {
        "row": range(len(example)),
        "source": ["wire"] * len(example),
        "ref": [f"{n * 7919:08x}q" for n in range(len(example))],
    }
    table = pa.table(
        {**{name: example[name] for name in example.schema.names}, **{k: list(v) for k, v in useless.items()}}
    )
    assert resolved(table, tmp_path) == entity_of(example_run)


def test_numbers_count_by_distance(tmp_path):
    years = [1950, 1951, 1953, 1954, 2014, 2015, 2017, 2018]
    rows = [{"mention_id": str(year), "name": "Wei Chen", "year": year} for year in years]
    eras = partition(resolved(rows, tmp_path, "--entities", 2, settings='input.kinds.year = "number"'))
    assert eras == partition({str(year): year < 2000 for year in years})
