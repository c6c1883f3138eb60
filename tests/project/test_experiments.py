"""Every experiment, briefly, with the bundled example standing in for both corpora."""

import re

import pandas as pd
import pytest
from PIL import Image
from pytest import approx

from coref_spark.scoring.model import Model
from coref_spark.settings.loading import load_settings
from experiments.__main__ import EXPERIMENTS, main
from experiments.runs import Chains
from experiments.traces import edge_score
from tests.support.commands import EXAMPLE, ROOT

BRIEF = "[chain]\nsweeps = 6\n[train]\nsearch_steps = 1\nrounds = 1\npasses = 1\nfolds = 2\n"
EMPTY = "(nothing yet)\n"


def write_split(folder, rows, step):
    folder.mkdir(parents=True)
    rows.assign(mention_id="again-" + rows.mention_id)[::step].to_parquet(folder / "train.parquet", index=False)
    rows.drop(columns="entity_id").to_parquet(folder / "test.parquet", index=False)
    rows[["mention_id", "entity_id"]].to_parquet(folder / "test_gold.parquet", index=False)


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("corpora"), pd.read_csv(EXAMPLE).sort_values(["entity_id", "mention_id"])
    write_split(folder / "john-smith" / "fold-0", rows[rows.name.str.contains("Chen|Santos")], 2)
    write_split(folder / "wikilinks", rows, 1)
    (folder / "brief.toml").write_text(BRIEF)
    return folder


def run(name, corpora, out):
    """The tables of the page that were filled in."""
    (page := out / "experiments" / "README.md").parent.mkdir(exist_ok=True)
    places = re.compile(r"(<!-- (\w+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)
    page.write_text(places.sub(rf"\1{EMPTY}\4", (ROOT / "experiments" / "README.md").read_text("utf-8")), "utf-8")
    options = {"corpora": corpora, "tools": corpora, "out": out, "config": corpora / "brief.toml"}
    options |= {"seeds": 2, "points": 2, "given-name": "S"}
    main([name, *(f"--{option}={value}" for option, value in options.items())])
    return {found[2]: found[3] for found in places.finditer(page.read_text("utf-8")) if found[3] != EMPTY}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_writes_its_table_and_figure(name, corpora, tmp_path, capsys):
    tables = run(name, corpora, tmp_path)
    assert list(tables) == [name] and capsys.readouterr().out in tables[name]
    assert re.search(r"\d\.\d+ ± \d\.\d+", tables[name]) and "nan" not in tables[name]
    with Image.open(tmp_path / "experiments" / "images" / f"{name}.png") as figure:
        assert len(figure.getcolors()) > 10
    assert f"images/{name}.png" in tables[name]


def test_redrawing_the_default_keeps_the_other_rows(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr("experiments.__main__.WITH_DEFAULT", ["accuracy"])
    (stored := tmp_path / "experiments" / "results").mkdir(parents=True)
    (stored / "accuracy.csv").write_text("system,seed,queue,count,free\nKept,0,0.1,0.25,0.3\nKept,1,0.1,0.75,0.3\n")
    table = run("default", corpora, tmp_path)["accuracy"]
    assert "| Kept |  | 0.500 ± 0.354 |" in table and "Default, trained" in table and "SampleRank" not in table


def test_the_traced_score_of_two_like_mentions_and_a_third():
    rows = pd.DataFrame({"mention_id": ["a", "b", "c"], "name": ["Ada Obi", "Ada Obi", "Wei Chen"]})
    chains = Chains(rows.assign(entity_id=rows.name), Model({"field:name:words": {"edge": 1}}, load_settings("thesis")))
    forest, _ = next(chains.rounds(0, model={"tuned_size": 0}))
    assert edge_score(chains, chains.nodes(forest)) == approx(2)
