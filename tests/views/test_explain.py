"""Explanations add up to the scores that the sampler stored, and name what decided."""

import json
import random
import re
from collections import defaultdict

import pytest

from coref_spark.cli import main
from coref_spark.views import explain as explaining
from tests.support.commands import EXAMPLE, entity_of, rows_of
from tests.support.inspecting import linked, resolved, stored

UNBOUNDED = "[features]\nbag_size = 0\n"


def explain(run, left, right):
    found = explaining.explain(stored(run), left, right)
    assert sum(share.share for share in found.shares) == pytest.approx(found.score)
    json.dumps(found.as_json(), allow_nan=False)
    return found


def joins(run):
    """For each node that has a score, the largest first: its row, and a mention under each of two children."""
    children = defaultdict(list)
    for node in (nodes := rows_of(run, "tree")):
        children[node["parent_id"]].append(node)

    def leaf(node):
        return node["mention_id"] or leaf(children[node["node_id"]][0])

    scored = sorted((node for node in nodes if node["score"] is not None), key=lambda n: (-n["size"], n["node_id"]))
    return [(node, *map(leaf, children[node["node_id"]][:2])) for node in scored]


def model_with_every_weight(run, path):
    model, rng = json.loads((run / "manifest.json").read_text())["model"], random.Random(0)
    for weights in model["weights"].values():
        weights |= {name: weight + rng.uniform(0.05, 0.3) for name, weight in weights.items()}
    path.write_text(json.dumps(model))
    return path


def pair(**columns):
    """Two mentions of one name with these columns, and others so that their words are rare."""
    rows = [{"mention_id": "ab"[at], "name": "Ada Quill"} | {k: v[at] for k, v in columns.items()} for at in range(2)]
    return rows + [{"mention_id": name, "name": name} for name in ("Bo Ek", "Cy Tran", "Di Moss")]


def test_the_shares_add_up_to_what_the_tree_stores(example_run, tmp_path):
    model = model_with_every_weight(example_run, tmp_path / "model.json")
    run = resolved(tmp_path, EXAMPLE, UNBOUNDED + "[model]\nnode_count = 0.25", options=("--model", model))
    entities = entity_of(run)
    for node, left, right in joins(run)[::4]:
        found = explain(run, left, right)
        assert (found.node_id, found.left.group_size + found.right.group_size) == (node["node_id"], node["size"])
        assert found.score == pytest.approx(node["score"], abs=2e-3)
        assert found.together == (entities[left] == entities[right])
        assert not found.notes


def test_a_stored_score_that_differs_is_pointed_out(tmp_path):
    run = resolved(tmp_path, EXAMPLE, "[features]\nsummary_growth = 1\nbag_size = 8\nnames = 1\n[rounds]\nparts = 2")
    found = [explain(run, left, right) for _, left, right in joins(run)[:24:2]]
    differing = [one for one in found if one.together and abs(one.score - one.stored_score) > 0.01]
    assert differing
    assert all(f"stores {one.stored_score:+.2f}" in one.notes[0] for one in differing)


def test_mentions_that_never_meet_are_compared_by_their_entities(example_run):
    sizes = {row["entity_id"]: row["size"] for row in rows_of(example_run, "entities")}
    found, back = explain(example_run, "m001", "m004"), explain(example_run, "m004", "m001")
    assert (found.together, found.node_id, found.stored_score) == (False, None, None)
    assert all(side.group_size == sizes[side.entity_id] for side in (found.left, found.right))
    assert found.score == pytest.approx(back.score) and found.score < 0
    assert "Santos" in next(share for share in found.shares if share.name == "unrelated").evidence[0]


def test_a_large_side_is_measured_on_a_sample(tmp_path, monkeypatch):
    rows = [{"mention_id": f"m{n}", "name": "Ada Quill", "context": "Ada Quill plays the oboe"} for n in range(60)]
    run = resolved(tmp_path, [*rows, {"mention_id": "x", "name": "A. Quill", "context": "A. Quill on oboe"}])
    _, left, right = joins(run)[0]
    exact = explain(run, left, right)
    monkeypatch.setattr(explaining, "MOST_MENTIONS", 7)
    sampled = explain(run, left, right)
    assert "estimated from 7 mentions" in sampled.notes[0]
    assert (sampled.left.group_size, sampled.right.group_size) == (exact.left.group_size, exact.right.group_size)
    assert sampled.score == pytest.approx(exact.score, abs=0.3)


def test_the_words_behind_each_kind_of_field(tmp_path):
    rows = pair(
        context=[
            "Ada Quill tunes Bassoons in Łódź 北京大学",
            "bassoons, says Ada Quill, of Łódź 北京大学 and elsewhere",
        ],
        doc_id=["d1", "d2"],
        coauthors=[["Ivo Brandt", "Li Na"], ["Ivo Brandt", "Uma Rao"]],
        venue=["Reed Review", "Reed Review"],
        year=[2001, 2004],
    )
    rows += [{"mention_id": f"n{doc}", "name": "Zed Oyelaran", "doc_id": doc} for doc in ("d1", "d2")]
    kinds = '[input.kinds]\ncoauthors = "list"\nvenue = "category"\nyear = "number"'
    first = resolved(tmp_path / "first", rows, kinds)
    model = model_with_every_weight(first, tmp_path / "model.json")
    run = resolved(tmp_path / "second", rows, kinds, options=("--model", model))
    evidence = {share.name: share.evidence for share in explain(run, "a", "b").shares}
    assert {word.lower() for word in evidence["context"]} == {"bassoons", "łódź", "北京", "京大", "大学"}
    assert set(evidence["doc_id:names"]) == {"Zed", "Oyelaran"}
    assert [evidence[name] for name in ("identical", "coauthors", "venue", "year")] == [
        ["Ada Quill"],
        ["Ivo Brandt"],
        ["Reed Review"],
        ["2001 against 2004"],
    ]


@pytest.mark.parametrize(
    ("config", "constraints", "kind", "words"),
    [
        ("", [("b", "a", "different")], "different", "b and a are different"),
        ("", [("a", "b", "same")], "same", "a and b are the same"),
        ("", [("a", "Bo Ek", "same"), ("Bo Ek", "b", "same")], "same", '"a" is "Bo Ek", "Bo Ek" is "b"'),
        ("", [("a", "b", "different", 500)], "soft", "weight 500"),
        ('[features]\ndistinct = ["paper"]', [], "distinct", '"p1" in paper'),
        ('[features]\nagree = ["orcid"]', [], "agree", '"one" and "two" in orcid'),
        ('[features]\nidentifies = ["paper"]', [], "identifies", "paper=identifies (features.identifies) ties them"),
    ],
)
def test_the_rule_that_decided_is_named(tmp_path, config, constraints, kind, words):
    rows = pair(paper=["p1", "p1"], orcid=["one", "two"], context=["Ada Quill plays the oboe in Lyon"] * 2)
    found = explain(resolved(tmp_path, rows, config, constraints), "a", "b")
    (rule,) = found.rules
    assert (found.together, rule.kind, rule.decisive) == (kind in ("same", "identifies"), kind, True)
    assert words in rule.text and rule.text in " ".join(str(found).split())
    assert [share.share for share in found.shares if share.kind == "constraint"] == [-500] * (kind == "soft")


def test_a_tie_through_other_mentions_is_named(tmp_path):
    run = resolved(tmp_path, pair(paper=["p1", "p1"]), '[features]\nidentifies = ["paper"]', [("b", "Bo Ek", "same")])
    assert [rule.text for rule in explain(run, "a", "Bo Ek").rules] == [
        "They are tied through other mentions, under paper=identifies."
    ]


def test_words_and_examples_agree_on_how_near_two_groups_are(tmp_path):
    towns = {"a": ["Lyon", "Lyon", "Lyon", "Ayr"], "b": ["Oslo", "Oslo", "Oslo", "Ayr"]}
    rows = [
        {"mention_id": f"{side}{at}", "name": "Ada Quill", "town": town, "year": 2001 + (side == "b")}
        | {"coauthors": [f"{side} {at} {n}" for n in range(9)] + ["Dan Meng"] * (at == 3)}
        for side, own in towns.items()
        for at, town in enumerate(own)
    ]
    tied = [(f"{side}0", f"{side}{at}", "same") for side in towns for at in (1, 2, 3)]
    config = '[features]\nbag_size = 10\nsummary_growth = 1\n[input.kinds]\ntown = "category"\nyear = "number"'
    found = explain(resolved(tmp_path, rows, config, [*tied, ("a0", "b0", "different")]), "a0", "b0")
    shares = {share.name: (share.level.partition(",")[0], share.evidence) for share in found.shares}
    assert [shares[name] for name in ("town", "year", "coauthors")] == [
        ("equal in 6% of pairs", ["Ayr"]),
        ("one digit apart", ["2001 against 2002"]),
        ("", ["Dan Meng"]),
    ]


def test_a_join_that_its_rivals_outweigh_says_so(tmp_path):
    listed = dict.fromkeys("abcd", "Quillfeather Marine Salvage") | {"e": "Bo Ek", "f": "Cy Tran"}
    run = linked(tmp_path, {"x": "Quillfeather Marine Salvage", "y": "Di Moss"}, listed, "--reference", shelved=False)
    for found in (explain(run, "x", other) for other in "abcd"):
        assert not found.together and found.score > 0 and found.probability < 0.26
        assert "rivals share the odds" in found.reason and not found.notes


def test_a_conflict_of_names_is_named(tmp_path):
    found = explain(resolved(tmp_path, pair(name=["Ada F. Quill", "Ada D. Quill"])), "a", "b")
    assert [(rule.kind, rule.text) for rule in found.rules] == [
        ("conflict", "Names conflict: Ada F. Quill ~ Ada D. Quill.")
    ]


@pytest.mark.parametrize(("potential", "weights"), [("edge", {"edge": 1}), ("pairwise", {"affinity": 1})])
def test_other_potentials_score_the_cosine(example_run, tmp_path, potential, weights):
    model = json.loads((example_run / "manifest.json").read_text())["model"]
    model["settings"]["model"]["potentials"] = [potential, "entropy"]
    model |= {"weights": {"field:context": weights | {"entropy": 0.5}}, "columns": []}
    (tmp_path / "model.json").write_text(json.dumps(model))
    run = resolved(tmp_path, pair(context=["oboe lyon"] * 2), options=("--model", tmp_path / "model.json"))
    (share,) = explain(run, "a", "b").shares
    assert (share.name, share.share) == ("context", pytest.approx(2 - 0.5 * 0.6931, abs=1e-3))


def test_the_command_prints_shares_that_add_up(example_run, capsys):
    _, left, right = joins(example_run)[0]
    assert main(["explain", str(example_run), left, right]) == 0
    *shares, total = map(float, re.findall(r"^ +([+-]\d+\.\d\d)  ", capsys.readouterr().out, re.MULTILINE))
    assert main(["explain", str(example_run), left, right, "--json"]) == 0
    assert sum(shares) == pytest.approx(total) == pytest.approx(json.loads(capsys.readouterr().out)["score"], abs=0.006)


@pytest.mark.parametrize(("ids", "message"), [(["m001", "1"], 'no mention_id "1"'), (["m001"] * 2, "two different")])
def test_bad_ids(example_run, capsys, ids, message):
    assert main(["explain", str(example_run), *ids]) == 2
    assert message in capsys.readouterr().err


def test_a_mention_without_a_name_and_control_characters(tmp_path):
    found = explain(resolved(tmp_path, pair(name=[None, "Ada\x1b[2J Quill"])), "a", "b")
    assert not found.together
    assert "(no name)" in str(found) and "\x1b" not in str(found)


@pytest.mark.spark
def test_the_same_on_spark(example_run, spark_engine):
    on_spark = explaining.explain(stored(example_run, spark_engine), "m001", "m002")
    assert on_spark == explain(example_run, "m001", "m002")
