"""What the report's data says, against the run's tables."""

from collections import Counter, defaultdict
from dataclasses import replace

import pyarrow as pa
import pytest
from scipy.cluster.hierarchy import DisjointSet

from coref_spark.kernels.hashing import hash_pairs
from coref_spark.scoring.model import Model
from coref_spark.store import open_run
from coref_spark.views import report
from coref_spark.views.explain import explain
from coref_spark.views.passages import passages
from coref_spark.views.report import choosing, gather
from coref_spark.views.report.page import weigh
from coref_spark.workflows.evaluate import Gold
from tests.support.commands import EXAMPLE, entity_of, rows_of
from tests.support.inspecting import resolved, stored


def data_of(run, gold=None):
    return gather(stored(run), gold)


@pytest.fixture(scope="module")
def data(example_run):
    return data_of(example_run)


def queued_pairs(data):
    mentions = {entity["id"]: entity.get("mentions") for entity in data["entities"]}
    return [[mentions[side["entity"]][side["core"]].mention_id for side in join["sides"]] for join in data["review"]]


def true_nodes(run):
    """For each node of the tree that has a score: the mentions under it, and that score."""
    nodes, below = {node["node_id"]: node for node in rows_of(run, "tree")}, defaultdict(set)
    for leaf in filter(lambda node: node["mention_id"], nodes.values()):
        node = leaf
        while node := nodes.get(node["parent_id"]):
            below[node["node_id"]].add(leaf["mention_id"])
    return [(mentions, nodes[name]["score"]) for name, mentions in below.items() if nodes[name]["score"] is not None]


def check_trees(run, entities):
    """Each node shown has the score of the lowest true node that holds its mentions."""
    nodes, entity = true_nodes(run), entity_of(run)
    for shown in entities:
        ids, at = [mention.mention_id for mention in shown["mentions"]], 0
        assert {entity[id_] for id_ in ids} == {shown["id"]} and shown["tree"][0][:2] == [len(ids), shown["size"]]
        for count, _, *score in shown["tree"]:
            if count > 1:
                holding = [node for node in nodes if node[0] >= set(ids[at : at + count])]
                assert at <= score[1] < at + count
                assert score[0] == pytest.approx(min(holding, key=lambda node: len(node[0]))[1], abs=0.006)
            at += count == 1
        assert at == len(ids)


def test_a_small_run_is_shown_whole(example_run, data):
    assert sorted(m.mention_id for e in data["entities"] for m in e["mentions"]) == sorted(entity_of(example_run))
    check_trees(example_run, data["entities"])


def test_the_overview_counts_the_run(example_run, data):
    entities, overview = rows_of(example_run, "entities"), data["overview"]
    assert [sum(column) for column in zip(*overview["sizes"], strict=True)] == [len(entities), 293]
    assert overview["sizes"][2][0] == sum(entity["size"] in (3, 4) for entity in entities)
    assert sum(overview["confidence"]) == 293
    bearers = Counter(name for entity in entities for name in [entity["name"], *entity["aliases"]])
    shared = sorted((count for count in bearers.values() if count > 1), reverse=True)
    assert [name["entities"] for name in overview["ambiguous"]] == shared[:10]
    assert all(bearers[name["name"]] == name["entities"] for name in overview["ambiguous"])


def test_a_network_shows_its_columns_and_a_linear_model_its_weights(example_run):
    model = Model.from_json(open_run(str(example_run)).manifest["model"], "the run")
    assert ["entity_type", "entity", "type"] in map(str.split, repr(model).splitlines())
    model = replace(model, network=None)
    lines = {line.split()[0]: line.split()[1:] for line in repr(model).splitlines() if line}
    shown = dict(zip(lines["Field"], map(float, lines["context"]), strict=True))
    assert shown == pytest.approx(dict.fromkeys(shown, 0.0) | model.weights["field:context"], abs=0.0051)


def test_the_report_shows_a_field_counting_as_it_does_in_explanations(example_run, data, tmp_path):
    Model.from_json(open_run(str(example_run)).manifest["model"], "the run").save(tmp_path / "model.json")
    texts = {"a": "oboe lyon", "b": "oboe lyon", "c": "tuba oslo"}
    rows = [{"mention_id": id_, "name": "Ada Quill", "context": text} for id_, text in texts.items()]
    apart = [(*pair, "different") for pair in ("ab", "ac", "bc")]
    run = resolved(tmp_path, rows, options=("--model", tmp_path / "model.json"), constraints=apart)
    found = [explain(stored(run), "a", other).shares for other in "bc"]
    added = [share.share for shares in found for share in shares if share.name == "context"]
    alike, unlike = next(shares for name, *shares in data["overview"]["weights"]["fields"] if name == "context")
    assert alike > unlike and added[0] > sum(added[1:])


def test_a_large_run_is_sampled_and_its_trees_pruned(example_run, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 60)
    monkeypatch.setattr(choosing, "PER_ENTITY", 3)
    entities = data_of(example_run)["entities"]
    opened = [entity for entity in entities if "mentions" in entity]
    assert 57 < sum(len(entity["mentions"]) for entity in opened) <= 60
    assert len(entities) == len(rows_of(example_run, "entities")) and "mentions" in entities[0]
    check_trees(example_run, opened)


def test_the_largest_and_most_doubtful_leave_room_for_entities_at_random(example_run, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 60)
    monkeypatch.setattr(choosing, "PER_ENTITY", 3)

    def opened():
        return {entity["id"] for entity in data_of(example_run)["entities"] if "mentions" in entity}

    one_draw = opened()
    monkeypatch.setattr(choosing, "hash_pairs", lambda supers, _: hash_pairs(supers, 1))
    assert opened() != one_draw


def test_the_data_keeps_within_its_bytes(example_run, data, monkeypatch):
    monkeypatch.setattr(report, "MOST_BYTES", most := weigh(data) // 3)
    less = data_of(example_run)
    assert 0.8 * most < weigh(less) <= most + 20
    assert less["review"] and any("mentions" in entity for entity in less["entities"])


def test_the_worst_merges_and_splits(tmp_path):
    rows = [{"mention_id": str(n), "name": f"Name{'x' * n} {n}"} for n in range(8)]
    same = [("0", "1"), ("1", "2"), ("2", "3"), ("4", "5")]
    apart = [(a, b, "different") for a, b in ("04", "06", "07", "46", "47", "67")]
    run = resolved(tmp_path, rows, constraints=[(*pair, "same") for pair in same] + apart)
    gold = pa.table({"mention_id": list("01234567"), "entity_id": [*"aabbc", None, *"ac"]})

    def sizes(errors):
        return [sorted((piece["size"], piece["true"] or "") for piece in error["pieces"]) for error in errors]

    partial, complete = (data_of(run, Gold(gold, labels))["gold"] for labels in ("partial", "complete"))
    assert sizes(partial["merges"]) == [[(2, "a"), (2, "b")]]
    assert sizes(complete["merges"]) == [[(2, "a"), (2, "b")], [(1, ""), (1, "c")]]
    assert sizes(partial["splits"]) == [[(1, "a"), (2, "a")], [(1, "c"), (1, "c")]]


def test_a_wrong_merge_is_explained_by_the_join_that_first_mixed_it(example_run):
    """Whatever the labels are, neither side of that join holds both, and its figures are those of `explain`."""
    ids = sorted(entity_of(example_run))
    data = data_of(
        example_run, Gold(pa.table({"mention_id": ids, "entity_id": ["xy"[int(id_[1:]) % 2] for id_ in ids]}))
    )
    mentions = {entity["id"]: entity["mentions"] for entity in data["entities"]}
    for error in data["gold"]["merges"][:5]:
        own, sides = mentions[error["pieces"][0]["entity_id"]], error["join"]["sides"]
        labels = [{one.true_entity for one in own[side["first"] :][: side["shown"]]} for side in sides]
        assert sorted(map(sorted, labels)) == [["x"], ["y"]]
        found = explain(stored(example_run), *(own[side["core"]].mention_id for side in sides))
        assert error["join"]["reason"][0] == found.reason
        assert sum(share for _, share, _ in error["join"]["shares"]) == pytest.approx(found.score, abs=0.0051)


def test_documents_and_company_are_counted_over_the_whole_run(example_run, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 60)
    monkeypatch.setattr(choosing, "PER_ENTITY", 3)
    entity, documents = entity_of(example_run), defaultdict(set)
    for row in rows_of(example_run, "mentions"):
        documents[entity[row["mention_id"]]].add(row["doc_id"])
    for shown in (shown for shown in data_of(example_run)["entities"] if "mentions" in shown):
        own = documents[shown["id"]]
        shared = {id_: len(own & others) for id_, others in documents.items() if own & others and id_ != shown["id"]}
        assert (shown["documents"], dict(shown.get("company", ()))) == (len(own), shared)


def test_no_answers_to_the_queue_can_contradict_and_none_is_asked_again(example_run, data, tmp_path):
    pairs, entity = queued_pairs(data), entity_of(example_run)
    linked = DisjointSet(entity)
    assert len(pairs) > 20 and all(linked.merge(*pair) for pair in pairs)
    sides = [[side["entity"] for side in join["sides"]] for join in data["review"]]
    assert sides == [[entity[id_] for id_ in pair] for pair in pairs]
    given = [(*pair, ("same", "different")[at % 2]) for at, pair in enumerate(pairs[:20])]
    again = queued_pairs(data_of(resolved(tmp_path, EXAMPLE, constraints=given)))
    assert not set(map(frozenset, again)) & set(map(frozenset, pairs[:20]))


@pytest.mark.parametrize(
    ("text", "name", "parts"),
    [
        ("This is his\nhat", "his", ["This is ", "his", " hat"]),
        ("Al met Bo, and Al left town", "Al", ["Al met Bo, and ", "Al", " left town"]),
        ("by ADA (QUILL)", "Ada (Quill)", ["by ", "ADA (QUILL)", ""]),
        ("On reeds", "Ada", ["On reeds", "", ""]),
        (None, None, ["", "", ""]),
        ("a " * 999 + "Ada" + " b" * 999, "Ada", ["…" + "a " * 64, "Ada", " b" * 64 + "…"]),
    ],
)
def test_excerpts(text, name, parts):
    assert passages([text], [name], ["a"], [None]) == [parts]


def test_mentions_that_share_a_text_each_get_an_occurrence_of_their_own():
    found = passages(["Bo met Ada Bo, so Bo left"] * 3, ["Bo", "Ada Bo", "Bo"], ["m10", "m9", "m8"], [None] * 3)
    assert [before for before, _, _ in found] == ["Bo met Ada Bo, so ", "Bo met ", ""]


@pytest.mark.spark
def test_the_same_on_spark(example_run, data, spark_engine):
    assert gather(stored(example_run, spark_engine)) == data
