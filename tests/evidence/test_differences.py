"""What says that a difference between two names is meant, and what does not count as agreement."""

from pytest import approx

from coref_spark.evidence.names.aliases import LISTED_MENTIONS
from tests.support.measuring import between, between_rows


def test_a_spelling_that_other_names_have_is_attested_and_a_slip_is_not():
    others = [f"{given} {family}" for given in ("Marlon", "Merlin") for family in ("Mori", "Ueda", "Kondo")]
    names = ["Marlon Nakano", "Merlin Nakano", "Morlan Nakano", *others]
    meant, slip = between_rows({"name": names}, {}, [0, 0], [1, 2])
    assert meant["misspelt"] == slip["misspelt"] == 1
    assert meant["attested"] > 0.4 and slip["attested"] == 0


def test_two_names_are_established_only_as_far_as_the_rarer_is():
    names = ["Harriet"] * 30 + ["Matthew"] * 30 + ["Ambrose"]
    frequent, lone = between_rows({"name": names}, {}, [0, 0], [30, 60])
    assert frequent["established"] == approx(1, abs=0.02) and lone["established"] == 0


def test_a_word_is_substituted_only_if_each_name_has_one_of_its_own():
    swapped, added = between(["Orvane Kiln Hall", "Tesmar Kiln Hall", "Kiln Hall"], [0, 0], [1, 2])
    assert (swapped["substituted"], added["substituted"]) == (1, 0)


def test_codes_that_share_no_word_still_differ_in_their_numbers():
    (codes,) = between(["AB120", "AB125"], [0], [1])
    assert codes["conflict"] == codes["renumbered"] == 1


def test_a_user_name_is_no_full_name():
    people, handle = between(["Ilse Varga", "Tomas Reyes", "kq77"], [0, 0], [1, 2])
    assert (people["full_names"], handle["full_names"]) == (1, 0)


def test_part_of_a_compound_is_no_short_form_of_it():
    (compound,) = between(["图书", "儿童图书"], [0], [1])
    assert (compound["overlap"], compound["tail"]) == (1, 0)


def test_a_generic_word_is_common_even_in_a_file_of_three_rows():
    generic, own = between_rows({"name": ["Orvane Systems", "Tesmar Systems", "Orvane Kilns"]}, {}, [0, 0], [1, 2])
    assert generic["overlap_share"] < own["overlap_share"] / 1.5


def test_a_list_that_holds_the_rows_own_name_does_not_repeat_it():
    lists = [["Ilse Varga", "Tomas Reyes"], ["Ilse Varga", "Ada Quill"], ["Ada Quill"]]
    own, other = between_rows({"name": ["Ilse Varga"] * 3, "coauthors": lists}, {"coauthors": "list"}, [0, 1], [1, 2])
    assert own["coauthors"] == 0 and other["coauthors"] == approx(1)


def test_a_shared_name_suggests_the_row_with_more_aliases():
    rows = {"name": ["Avalon"] * 3, "aliases": [None, ["Avalon FC"], ["Avalonia", "Isle of Avalon", "AVL", "Avalun"]]}
    club, island = between_rows(rows, {}, [0, 0], [1, 2])
    assert (club["name:aliases"], island["name:aliases"]) == (LISTED_MENTIONS, 2 * LISTED_MENTIONS)
