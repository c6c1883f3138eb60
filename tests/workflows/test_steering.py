"""`--threshold` and `--rule`, in a first run and through updates."""

import math

import pandas as pd
import pytest

import coref_spark as cs
from coref_spark.constraints.ties import UNLIKE_NAMES
from tests.support.commands import EXAMPLE, entity_of, manifest_of, on_both_engines
from tests.support.resolving import partition
from tests.support.updating import NEVER_REFRESH, PEOPLE, Runs, check_changes, check_whole

STRANGERS = [
    *("Ottoline Farquhar", "Barnaby Quill", "Xiomara Zabaleta", "Ignatius Thorn", "Yuki Drummond"),
    *("Olufemi Abernathy", "Priya Vance", "Gustav Mbeki", "Wren Costello", "Tariq Lindgren"),
]


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def rows(**columns):
    """A stranger for each of the cells."""
    cells = [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]
    return [{"mention_id": str(n), "name": STRANGERS[n], **own} for n, own in enumerate(cells)]


def together(run):
    return {"".join(sorted(group)) for group in partition(entity_of(run)) if len(group) > 1}


def test_a_threshold_is_a_price_on_each_node():
    alone = {"chain": {"rivals": 0}}
    priced = cs.resolve(EXAMPLE, config=alone | {"model": {"node_count": math.log(9)}})
    assert cs.resolve(EXAMPLE, threshold=0.9, config=alone).entities.equals(priced.entities)


@pytest.mark.parametrize("threshold", [0.15, 0.97])
def test_an_update_to_a_threshold_is_near_a_fresh_run_and_keeps_it(runs, example_run, threshold):
    moved, fresh = runs.update(example_run, None, "--threshold", threshold), cs.resolve(EXAMPLE, threshold=threshold)
    check_whole(moved, [row["mention_id"] for row in PEOPLE])
    check_changes(example_run, moved)
    before, after = (cs.evaluate(run, fresh.assignments)["b3_f1"] for run in (example_run, moved))
    assert 1 - after < (1 - before) / 2 and not manifest_of(moved)["update"]["refreshed"]
    later = manifest_of(runs.update(moved, [{"mention_id": "new", "name": "Ada Quill"}]))
    assert later["settings"]["model"]["threshold"] == later["model"]["settings"]["model"]["threshold"] == threshold


def test_an_update_to_a_far_lower_threshold_has_the_entities_of_a_fresh_run(runs, example_run):
    moved, fresh = runs.update(example_run, None, "--threshold", 0.03), cs.resolve(EXAMPLE, threshold=0.03)
    check_changes(example_run, moved)
    assert cs.evaluate(moved, fresh.assignments)["b3_f1"] == 1 > cs.evaluate(example_run, fresh.assignments)["b3_f1"]


def test_small_steps_down_add_up_to_a_refresh(runs, example_run):
    steps = [example_run]
    for threshold in (0.2, 0.06, 0.03):
        steps.append(runs.update(steps[-1], None, "--threshold", threshold))
    assert [manifest_of(run)["update"]["refreshed"] for run in steps[1:]] == [False, True, False]


@pytest.mark.parametrize("options", [("--threshold", 1), ("--threshold", "nan"), ("--rule", "name=same")])
def test_a_bad_option_is_refused(runs, options):
    runs.resolve(PEOPLE[:3], *options, status=2)


def test_shared_values_tie_rows_across_columns_and_constraints(runs, engine, request):
    given = rows(
        card=["a1", "A1 ", "n/a", "n/a", "000-00", "000-00", None, "b2"], key=[None, "k", *[None] * 4, "k", None]
    )
    rules = {"card": "identifies", "key": "identifies"}
    said = pd.DataFrame({"left": ["6"], "right": ["7"], "relation": ["same"]})
    spark = request.getfixturevalue("spark") if "Spark" in engine.name else None
    run = cs.resolve(runs.file(given), rules=rules, constraints=said, spark=spark)
    assert together(run.path) == {"0167"}


def test_ties_follow_the_rows_through_updates(runs):
    given = rows(card=["a1", "b2", "a1", "b2", "c3"])
    first = runs.resolve(given[:3], "--rule", "card=identifies", config=NEVER_REFRESH)
    second = runs.update(first, given[3:])
    third = runs.update(second, [given[0] | {"card": "c3"}])
    assert list(map(together, (first, second, third))) == [{"02"}, {"02", "13"}, {"04", "13"}]
    assert not manifest_of(third)["update"]["refreshed"]
    assert not together(runs.update(third, None, "--rule", "card=none"))


def test_a_value_of_many_unlike_names_identifies_nobody_but_one_of_many_spellings_does(runs, capsys):
    desk = rows(card=["front desk"] * UNLIKE_NAMES)
    spellings = [row | {"name": f"{row['name'].split()[0]} Quill"} for row in desk]
    assert together(runs.resolve(spellings, "--rule", "card=identifies")) == {"01234567"}
    assert "warning" not in capsys.readouterr().err
    assert not together(runs.resolve(desk, "--rule", "card=identifies"))
    assert '1 value that many unlike names share, such as "front desk"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "constraints", "words"),
    [
        (("--rule", "born=agree"), None, ["differ in born", '"0"', '"1"', "card=identifies"]),
        (("--rule", "town=distinct"), None, ["share a value of town", '"0"', '"1"']),
        ((), [("1", "0", "different")], ['"1" and "0" are different', "line 2", "card=identifies"]),
        (("--rule", "card=distinct"), None, ['"identifies" and "distinct" for card']),
        (("--rule", "crad=agree"), None, ['"crad"', "card"]),
    ],
)
def test_a_contradiction_is_refused_with_its_rows(runs, capsys, options, constraints, words):
    given = rows(card=["a1", "a1"], born=["1960", "1993"], town=["Leeds", "Leeds"])
    runs.resolve(given, "--rule", "card=identifies", *options, constraints=constraints, status=2)
    message = capsys.readouterr().err
    assert all(word in message for word in words), message


@pytest.mark.parametrize("header", ["Mail", "e-mail"])
def test_a_rule_may_name_the_header_of_either_linked_table(header):
    left = pd.DataFrame({"mention_id": ["a"], "name": STRANGERS[:1], "Mail": "q@example.org"})
    right = pd.DataFrame({"mention_id": ["b"], "name": STRANGERS[1:2], "e-mail": "Q@example.org"})
    assert list(cs.link(left, right, rules={header: "identifies"}).links.confidence) == [1]


def test_a_key_is_the_same_however_it_is_written(runs):
    given = rows(phone=["+1 360 555 0186", "(360) 555-0186", "(360) 555-0142"])
    assert together(runs.resolve(given, "--rule", "phone=identifies", "--rule", "phone=agree")) == {"01"}


@pytest.mark.deployment
def test_rules_a_threshold_corrections_and_learning_give_the_same_on_spark(runs, spark, monkeypatch):
    monkeypatch.chdir(runs.folder)
    cards = rows(card=["a1", "b2", "a1", "b2"], born=["1960", "1971", "1960", None])
    (runs.folder / "short.toml").write_text("rounds.most = 2")  # each round is several Spark jobs
    rules = "--rule", "card=identifies", "--rule", "born=agree", "--config", "short.toml"
    first = on_both_engines("resolve", "first", runs.file([*cards, *PEOPLE[:80]]), *rules, "--threshold", 0.97)
    assert {"02", "13"} <= together(first)
    eager = on_both_engines("update", "eager", "first-{}", "--threshold", 0.82)
    assert manifest_of(eager)["changes"]["merged"] and not manifest_of(eager)["update"]["refreshed"]
    one, other, *_ = sorted(max(partition(entity_of(eager)), key=len))
    pairs = runs.pairs([("0", "1", "different"), (one, other, "different"), ("0", one, "same")])
    corrected = entity_of(on_both_engines("update", "corrected", "eager-{}", "--constraints", pairs))
    assert corrected["2"] == corrected[one] != corrected[other]
    truth = pd.read_csv(EXAMPLE).set_index("mention_id").entity_id
    answers = cs.review(first, count=20).query("left in @truth.index and right in @truth.index")
    same = truth[answers.left].array == truth[answers.right].array
    pairs = runs.pairs(zip(answers.left, answers.right, ["same" if one else "different" for one in same], strict=True))
    taught = on_both_engines("update", "taught", "first-{}", "--constraints", pairs, "--learn")
    assert manifest_of(taught)["lesson"] == manifest_of(runs.folder / "taught-local")["lesson"]
    assert manifest_of(taught)["lesson"]["answers"] == len(answers) > 0
