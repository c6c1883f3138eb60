"""An update changes what its batch says, and nothing else."""

import shutil

import pandas as pd
import pyarrow as pa
import pytest

import coref_spark as cs
from tests.store.test_formats import FIXTURES
from tests.workflows.test_link import LEFT, PEOPLE, RIGHT, TRUE, links_of

NEVER, ALWAYS = ({"update": {"refresh_after": share}} for share in (99, 0))
ADDED = ["entity_id", "entity_name", "confidence"]
MEMBERS = pd.DataFrame(
    {"Account": f"A{n}", "First": one["first"], "Last": one["last"], "Email": one["email"]}
    | {"Born": f"{13 + n % 9}/0{1 + n % 8}/19{60 + n}", "Phone": f"0113 496 01{n:02}", "entity_id": f"own{n}"}
    for n, one in enumerate(PEOPLE)
)


def understood(run):
    return run.table("mentions").set_index("mention_id")


def kind_of(run, name):
    return next(column["kind"] for column in run.manifest["model"]["columns"] if column["name"] == name)


def given(run):
    return run.rows.drop(columns=ADDED).rename(columns={"original_entity_id": "entity_id"})


@pytest.fixture(scope="module")
def members():
    return cs.resolve(MEMBERS, columns={"mention_id": "Account"})


@pytest.mark.parametrize("config", [NEVER, ALWAYS])
def test_a_lacking_column_keeps_its_cells_and_an_empty_one_clears_them(members, config):
    batch = pd.DataFrame({"account": ["A1", "A2"], "phone": ["0161 496 0202", None], "Last": ["Vance", "Harrowgate"]})
    new, expected = cs.update(members, batch, config=config), MEMBERS.copy()
    expected.loc[[1, 2], ["Phone", "Last"]] = batch[["phone", "Last"]].to_numpy()
    assert given(new).equals(expected) and new.manifest["update"]["replaced"] == 2
    row = understood(new).loc["A1"]
    assert (row["name"], row["Born"], row["Email"]) == ("Oscar Vance", "1961-02-14", MEMBERS["Email"][1])


def test_a_stored_date_keeps_the_notation_of_its_own_file(members):
    american = pd.DataFrame({"Account": ["B1", "B2"], "Last": ["Ito", "Roy"], "Born": ["03/25/1990", "03/04/1990"]})
    new = cs.update(members, american, config=NEVER)
    new = cs.update(new, pd.DataFrame({"Account": ["B2"], "Phone": ["0161 496 0202"]}))
    for run in (new, cs.update(new, remove=["A0"], config=ALWAYS)):
        assert understood(run)["Born"][["B2", "A1"]].tolist() == ["1990-03-04", "1961-02-14"]


def test_names_that_came_whole_and_in_parts_outlast_a_refresh(members):
    new = cs.update(members, pd.DataFrame({"Account": ["B1"], "Name": ["Yuki Ito"]}), config=ALWAYS)
    new = cs.update(new, remove=["A0"])
    assert understood(new)["name"][["B1", "A1"]].tolist() == ["Yuki Ito", "Oscar Vane"]
    assert new.rows["Name"].dropna().tolist() == ["Yuki Ito"]


@pytest.mark.parametrize("numbers", [None, [f"M{7919 * n % 10007:06}" for n in range(1, 25)]])
def test_a_column_that_was_ignored_becomes_evidence_when_a_batch_shows_it(numbers):
    table = pd.DataFrame({"mention_id": MEMBERS["Account"], "name": MEMBERS["Last"], "member": numbers})
    run = cs.resolve(table, config=NEVER)
    batch = pd.DataFrame({"mention_id": ["x", "y"], "name": ["Vane"] * 2, "member": [(numbers or "aM")[1]] * 2})
    new = cs.update(run, batch)
    assert kind_of(run, "member") == "ignored" != kind_of(new, "member") and new.manifest["update"]["refreshed"]
    whole = cs.resolve(pd.concat([table, batch]))
    assert new.rows["entity_id"].factorize()[0].tolist() == whole.rows["entity_id"].factorize()[0].tolist()
    if numbers:
        assert not cs.update(run, batch[:1].assign(member="M999999")).manifest["update"]["refreshed"]


def test_a_refresh_takes_back_a_wrong_guess():
    table = pd.DataFrame({"mention_id": ["a", "b"], "name": ["Ilse Varga", "Tomas Reyes"], "v": ["1.2.10", "1.3.11"]})
    run = cs.resolve(table)
    assert understood(run)["v"]["a"] == "2010-02-01"
    assert understood(cs.update(run, kinds={"v": "identifier"}))["v"]["a"] == "1.2.10"
    assert understood(cs.resolve(table.rename(columns={"v": "Version"})))["Version"]["a"] == "1.2.10"


def test_an_ambiguous_date_stops_only_what_depends_on_its_reading():
    def table(ids, dates):
        return pd.DataFrame({"mention_id": list(ids), "name": MEMBERS["Last"][: len(ids)], "seen": dates})

    run = cs.resolve(table("ab", ["01/02/2024", "03/04/2024"]), config=NEVER)
    run = cs.update(run, table("c", ["05/06/2024"]))
    assert understood(run)["seen"]["a"] == "01/02/2024" and not run.manifest["update"]["refreshed"]
    assert understood(cs.update(run, table("d", ["12/25/2024"])))["seen"]["a"] == "2024-01-02"
    iso = table("de", ["2024-01-02", "2024-03-04"])
    for matters in (
        lambda: cs.export(run, entities=True, pick={"name": "latest:seen"}),
        lambda: cs.update(run, iso),
        lambda: cs.update(cs.resolve(iso), table("a", ["01/02/2024"])),
        lambda: cs.link(iso, table("a", ["01/02/2024"])),
    ):
        with pytest.raises(cs.InputError, match=r'"seen": "01/02/2024" could have the day or.*input\.date_order'):
            matters()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["30,000", "52,000", "45,00"], ["30000", "52000", "45.00"]),
        (["30,000"] * 200 + ["45,00", "7,5"], ["30000"]),
        (["30,125", "52,5", "45,25"], ["30.1250", "52.5", "45.25"]),
    ],
)
def test_an_odd_cell_does_not_set_a_notation(cells, expected):
    table = pd.DataFrame({"mention_id": [f"{n:03}" for n in range(len(cells))], "name": "A", "salary": cells})
    assert understood(cs.resolve(table))["salary"].sort_index().tolist()[: len(expected)] == expected


@pytest.mark.parametrize("config", [NEVER, ALWAYS])
def test_a_misspelt_header_is_named_whether_or_not_the_batch_refreshes(members, config, caplog):
    batch = MEMBERS[:2].rename(columns={"Account": "Account No"})
    with pytest.raises(cs.InputError, match=r'"Account".*--column mention_id="Account No"'):
        cs.update(members, batch, config=config)
    with pytest.raises(cs.InputError, match='--column mention_id="Member"'):
        cs.update(members, MEMBERS[:2].rename(columns={"Account": "Member"}), config=config)
    new = cs.update(members, batch.assign(Fax="1"), columns={"mention_id": "Account No"}, config=config)
    assert "that the run lacked" in caplog.text and "Fax" in caplog.text
    assert cs.update(new, MEMBERS).manifest["update"]["unchanged"] == len(new.rows) == len(MEMBERS)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_an_edited_export_changes_only_the_edited_cells(members, tmp_path, extension):
    edited, expected = members.rows, MEMBERS.copy()
    edited.loc[3, "Phone"] = expected.loc[3, "Phone"] = "0161 496 0202"
    edited.loc[4, "original_entity_id"] = expected.loc[4, "entity_id"] = "own3"
    getattr(edited, f"to_{extension}")(path := tmp_path / f"edited.{extension}", index=False)
    new = cs.update(members, path)
    assert given(new).equals(expected) and new.manifest["update"]["replaced"] == 1
    assert understood(new)["entity_id"][["A3", "A4"]].tolist() == ["own3", "own3"]


def test_an_export_that_was_cut_down_leaves_the_labels_alone(members):
    assert given(cs.update(members, members.rows[["Account", "Phone", "entity_id", "confidence"]])).equals(MEMBERS)


def test_a_table_that_looks_like_an_export_comes_back_whole(members):
    run = cs.resolve(members.rows, columns={"mention_id": "Account"})
    assert "entity_name" not in understood(run) and run.rows.shape[1] == members.rows.shape[1] + len(ADDED)
    assert cs.update(run, run.rows).rows.equals(run.rows)


def test_a_label_alone_is_stored_and_changes_no_entity(members):
    new = cs.update(members, pd.DataFrame({"Account": ["A0"], "entity_id": ["other"]}))
    assert new.rows["original_entity_id"][0] == "other" and not new.manifest["rounds"]


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(entity_id="x"),
        lambda table: table[::-1],
        lambda table: table.rename(columns=str.upper),
    ],
)
def test_a_rerun_that_would_export_otherwise_is_not_taken_for_done(tmp_path, change):
    right = RIGHT.assign(entity_id="y")
    for name, make in (("one", cs.resolve), ("two", lambda table, out: cs.link(LEFT, table, out=out))):
        make(right, out=tmp_path / name)
        make(right, out=tmp_path / name)
        with pytest.raises(cs.InputError, match="labels, headers or order"):
            make(change(right), out=tmp_path / name)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_run_is_patched_and_exported(tmp_path, version):
    old = cs.load(shutil.copytree(FIXTURES / f"format-{version}" / "run", tmp_path / "old"))
    new = cs.update(old, pa.table({"mention_id": ["m001"], "doc_id": ["elsewhere"]}))
    before, after = (given(run).set_index("mention_id").sort_index() for run in (old, cs.load(new.path)))
    before.loc["m001", "doc_id"] = "elsewhere"
    assert after.equals(before)


CRM = LEFT.rename(columns={"id": "Account"})


@pytest.fixture(scope="module")
def linked():
    return cs.link(CRM, RIGHT, one_to_one=True, left_columns={"mention_id": "Account"})


def sides(run):
    rows = run.rows
    left, right = (rows[rows["link_side"] == side].reset_index(drop=True) for side in ("left", "right"))
    return left[CRM.columns], right[RIGHT.columns]


@pytest.mark.parametrize("config", [NEVER, ALWAYS])
def test_a_link_s_export_is_both_tables_and_can_be_edited(linked, tmp_path, config):
    cs.export(linked, path := tmp_path / "rows.csv")
    assert cs.update(linked, path).manifest["update"]["unchanged"] == len(CRM) + len(RIGHT)
    edited, expected = linked.rows, RIGHT.copy()
    edited.loc[len(CRM) + 1, "forename"] = expected.loc[1, "forename"] = "Ina"
    new = cs.update(linked, edited, config=config)
    assert sides(new)[0].equals(CRM) and sides(new)[1].equals(expected) and links_of(new) == TRUE


def test_a_right_row_is_patched_and_its_new_columns_are_exported(linked):
    batch = pd.DataFrame({"id": ["19"], "forename": ["Helena"], "city": ["Bath"], "Tier": [2]})
    new = cs.update(linked, batch, side="right", config=NEVER)
    assert understood(new)["name"]["right:19"] == "Helena Lindqvist"
    for run in (new, cs.update(new, remove=["left:0"], config=ALWAYS)):
        link = cs.export(run, links=True).iloc[0]
        assert link[["left_Account", "right_id", "right_Tier", "right_city"]].tolist() == ["4", "19", 2, "Bath"]
        assert link["right_place"] == link["left_city"] == PEOPLE[4]["town"]


def test_each_table_s_headers_work_in_removals_and_picks(linked):
    for header, side in (("Account", "left"), ("id", "right")):
        new = cs.update(linked, remove=pd.DataFrame({header: ["3"]}))
        assert set(linked.assignments["mention_id"]) - set(new.assignments["mention_id"]) == {f"{side}:3"}
    records = cs.export(linked, entities=True, pick={"contact": "all", "id": "all"})
    assert (records["Account"][4], list(records["id"][4]), len(records["e-mail"][4])) == ("4", ["19"], 2)


def test_what_could_be_of_either_table_is_refused(linked):
    alike, apart = cs.link(LEFT, LEFT), cs.link(LEFT, RIGHT.assign(id="r" + RIGHT["id"]))
    for message, ambiguous in (
        ("both tables have", lambda: cs.update(linked, remove=["3"])),
        ("of the right table and not", lambda: cs.update(linked, remove=["right:3"], side="left")),
        ("of the right table and not", lambda: cs.update(apart, remove=["r3"], side="left")),
        ("headers of the right table", lambda: cs.update(linked, RIGHT[:1])),
        ("could be of either table", lambda: cs.update(alike, LEFT[:1].assign(city="Bath"))),
        ("could be of either table", lambda: cs.update(linked, CRM[:1].rename(columns={"Account": "mention_id"}))),
    ):
        with pytest.raises(cs.InputError, match=message):
            ambiguous()
