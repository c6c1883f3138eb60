import json
import random

import pyarrow.csv as csv
import pytest

from coref_spark.cli import main
from coref_spark.columns.mentions import read_mentions
from coref_spark.constraints.pairs import read_constraints
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.learning.pairs import prepare_pairs
from coref_spark.learning.ranking import PairSampling, rank_pairs
from coref_spark.settings import Settings
from tests.support.commands import EXAMPLE, entity_of, manifest_of, rows_of
from tests.support.updating import NEVER_REFRESH, PEOPLE, Runs, check_whole, members_of

CONTEXT = "the cellist played Elgar in Leeds with the Northern Sinfonia"
TWINS = [{"mention_id": f"t{n}", "name": "Ottoline Farquhar", "context": CONTEXT} for n in range(4)]
STRANGER = {"mention_id": "s", "name": "Xqzvy Wwkpt", "context": "a welder from Tromsø"}
ROWS = [*TWINS, STRANGER, {"mention_id": "blank"}, *({key: row[key] for key in STRANGER} for row in PEOPLE[:20])]
IDS = [row["mention_id"] for row in ROWS]


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def together(run, *mentions):
    return len({entity_of(run)[mention] for mention in mentions}) == 1


@pytest.mark.parametrize(
    "config",
    [
        "",
        "[rounds]\nunit_size = 4\nparts = 2",
        '[rounds]\nredistribution = "random"\nunit_size = 16',
        '[model]\npotentials = ["edge"]\n[chain]\nstart = "flat"\nproposals = "uniform"\n'
        'moves = ["create", "delete", "down", "up"]',
    ],
)
def test_hard_constraints_hold_transitively_in_every_later_run(runs, config):
    pairs = [("t0", "s", "same"), ("s", "blank", "same"), ("blank", "t1", "different")]
    first = runs.resolve(ROWS, constraints=pairs, config=config)
    second = runs.update(first, [TWINS[0] | {"mention_id": "t9"}, STRANGER | {"context": "moved"}])
    third = runs.update(second, PEOPLE[20:60])
    assert [manifest_of(run)["update"]["refreshed"] for run in (second, third)] == [False, True]
    for run in (first, second, third):
        assert together(run, "t0", "s", "blank") and not together(run, "t0", "t1")


@pytest.mark.parametrize(("asked", "found"), [(2, 3), (len(ROWS), len(ROWS) - 1)])
def test_constraints_outrank_a_number_of_entities(runs, asked, found):
    run = runs.resolve(ROWS, "--entities", asked, constraints=[("t0", "s", "same"), ("t0", "t1", "different")])
    check_whole(run, IDS)
    assert len(members_of(run)) == found


def test_a_withdrawn_constraint_leaves_no_trace(runs):
    first = runs.resolve(ROWS, constraints=[("t0", "t1", "different"), ("t2", "s", "same")])
    second = runs.update(first, constraints=[("t1", "t0", "withdraw"), ("t2", "s", "withdraw")])
    assert {"t0", "t1", "t2", "t3"} in members_of(second).values() and not rows_of(second, "constraints")


def test_one_file_can_reverse_a_constraint(runs):
    first = runs.resolve(ROWS, constraints=[("t0", "s", "same")])
    assert not together(runs.update(first, constraints=[("t0", "s", "different"), ("t0", "s", "withdraw")]), "t0", "s")


def test_soft_constraints_count_by_their_weight_and_a_later_weight_replaces(runs):
    rows = [*TWINS[:2], *ROWS[4:]]
    faint = runs.resolve(
        rows, constraints=[("t0", "t1", "different", 0.001), ("s", "m001", "same", 0.001)], config=NEVER_REFRESH
    )
    assert together(faint, "t0", "t1") and not together(faint, "s", "m001")
    strong = runs.update(faint, constraints=[("t0", "t1", "different", 500), ("s", "m001", "same", 500)])
    assert not together(strong, "t0", "t1") and together(strong, "s", "m001")
    assert [row["weight"] for row in rows_of(strong, "constraints")] == [500, 500]
    assert not together(runs.update(strong, constraints=[("s", "m001", "different")]), "s", "m001")


def test_a_contradiction_is_refused_with_its_chain(runs, capsys):
    first = runs.resolve(ROWS, constraints=[("t2", "t1", "same")])
    pairs = [("t0", "t1", "same"), ("m001", "m002", "same"), ("t2", "s", "same"), ("t0", "s", "different")]
    assert not runs.update(first, constraints=pairs, status=2).exists()
    message = capsys.readouterr().err
    wanted = [
        '"t0" and "s" are different',
        "line 5",
        '"t0" is "t1"',
        "line 2",
        '"t1" is "t2" (the earlier run)',
        "line 4",
    ]
    assert sorted(wanted, key=message.index) == wanted and "m001" not in message


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("t0", "007", "same"), 'line 3: no mention has the id "007"'),
        (("t0", "t0", "different"), 'line 3: "t0" cannot be different from itself'),
        (("t0", "t1", "maybe"), 'line 3: relation is "maybe"'),
        (("t0", "", "same"), "line 3: right is empty"),
        (("t0", "t1", "same", "-1"), 'line 3: weight is "-1"'),
        (("t0", "t1", "same", "high"), 'line 3: weight is "high"'),
    ],
)
def test_a_bad_row_is_named(runs, row, message, capsys):
    runs.resolve(ROWS, constraints=[("t2", "t3", " Same"), row], status=2)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("rule", "papers"), [("distinct", ["a", "b", "a", None]), ("agree", ["a", None, "b", "a"])])
def test_rules_on_columns_hold_and_cannot_be_contradicted(runs, rule, papers, capsys):
    rows = [row | {"paper": paper} for row, paper in zip(TWINS, papers, strict=True)]
    # Two of the twins fit either entity equally well, and rivals would leave them alone.
    first = runs.resolve(rows[:2], config=f'{NEVER_REFRESH}[chain]\nrivals = 0\n[features]\n{rule} = ["paper"]')
    second = runs.update(first, rows[2:])
    assert len(members_of(second)) == 2 and not together(second, "t0", "t2")
    runs.update(second, constraints=[("t0", "t1", "same"), ("t1", "t2", "same")], status=2)
    message = capsys.readouterr().err
    assert f"features.{rule}" in message and "line 2" in message and "line 3" in message


def test_in_training_only_the_given_pairs_are_ranked(runs):
    engine, settings = LocalEngine(), Settings()
    mentions = read_mentions(
        engine,
        str(runs.file([*ROWS, *(row | {"mention_id": f"u{n}"} for n, row in enumerate([STRANGER] * 3))])),
        settings.input,
    )

    def ranked(*rows):
        training = prepare_pairs(engine, mentions, read_constraints(engine, str(runs.pairs(rows))), settings, 0)
        return rank_pairs(engine, training.job, training.leaves, PairSampling(100.0, None)).count()

    assert ranked(("t0", "s", "different"), ("t1", "u0", "different")) == 0
    assert ranked(("t0", "t1", "different")) > 0


def trained(runs, rows, pairs, status=0):
    out = runs.pairs(pairs).with_suffix(".json")
    command = ["train", runs.file(rows), "--constraints", out.with_suffix(".csv"), "--out", out, "--quiet"]
    assert main(list(map(str, command))) == status
    return out


def test_train_learns_from_pairs_which_column_decides(runs, capsys):
    rows = [
        {"mention_id": f"{person}-{n}", "name": name, "team": f"t{person}x{n // 2}", "desk": f"d{person}x{n % 2}"}
        for person, name in enumerate(sorted({row["name"] for row in PEOPLE if " " in row["name"]})[:40])
        for n in range(4)
    ]
    kinds = '[input.kinds]\nteam = "category"\ndesk = "category"'
    for alike, unlike in ((1, 2), (2, 1)):
        pairs = [
            (f"{person}-{n}", f"{person}-{n ^ step}", relation)
            for person in range(30)
            for n in (0, 3)
            for step, relation in ((alike, "same"), (unlike, "different"))
        ]
        run = runs.resolve(rows, "--model", trained(runs, rows, pairs), config=kinds)
        right = [
            together(run, f"{p}-0", f"{p}-{alike}") and not together(run, f"{p}-0", f"{p}-{unlike}")
            for p in range(30, 40)
        ]
        assert sum(right) >= 8
    trained(runs, rows, pairs[::2], status=2)
    assert 'no hard constraint says "different"' in capsys.readouterr().err


def test_pairs_that_follow_no_evidence_leave_the_weights_as_they_were(runs):
    ids = [row["mention_id"] for row in sorted(PEOPLE, key=lambda row: row["name"])]
    draw, rows = random.Random(0), [{key: row[key] for key in STRANGER} for row in PEOPLE]
    pairs = [(*pair, draw.choice(["same", "different"])) for pair in zip(ids[::2], ids[1::2], strict=False)]
    model = json.loads(trained(runs, rows, pairs).read_text())
    assert model["training"]["share_learned"] == 0
    assert model["network"] == manifest_of(runs.resolve(rows))["model"]["network"]


def test_train_adds_pairs_to_labels(runs):
    """The pair is a close one, since an answer against overwhelming evidence is taken for a slip."""
    rows = [*csv.read_csv(EXAMPLE).to_pylist()[:80], TWINS[0], TWINS[1] | {"context": "She keeps bees near Tarn."}]
    models = [json.loads(trained(runs, rows, [("t0", "t1", said)]).read_text()) for said in ("same", "different")]
    assert models[0]["weights"] != models[1]["weights"] and "b3_f1" in models[0]["training"]
