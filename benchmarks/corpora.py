"""The labelled corpora that the benchmarks run on."""

import argparse
import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark import cli
from coref_spark.metrics import Labelling

NAMES = ("arnetminer", "weps", "patentsview", "wikilinks", "slavic-news", "ecb-plus")
TEXT = ("john-smith", *NAMES, "reverb", "aida", "ncbi-disease")
TABLES = ("historical-50k", "febrl3", "chicago-childcare", "affiliations", "musicbrainz-20k")


class Corpus(NamedTuple):
    name: str
    run: Path
    gold: pa.Table
    labels: Labelling
    arguments: tuple[object, ...] = ()
    """The input and any model, as `resolve` was given them."""


def splits(corpora: Path, name: str) -> list[Path]:
    """The folders with a train.parquet, test.parquet and test_gold.parquet: one, or one for each fold."""
    return sorted((corpora / name).glob("fold-*")) or [
        corpora / "records" / name if (corpora / "records" / name).exists() else corpora / name
    ]


def corpora_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"), help="a folder for each corpus")
    return parser


def corpus_options(description: str | None) -> argparse.ArgumentParser:
    parser = corpora_parser(description)
    parser.add_argument("--only", nargs="+", default=NAMES, metavar="NAME")
    parser.add_argument("--part", choices=("train", "test"), default="test", help="tune on train; report on test")
    parser.add_argument("--trained", action="store_true", help="train on each corpus, in place of the default model")
    return parser


def resolved_corpora(arguments: argparse.Namespace, scratch: Path) -> Iterator[Corpus]:
    for name in arguments.only:
        folder, run, model = arguments.corpora / name, scratch / name, scratch / f"{name}.json"
        labelled = folder / ("train.parquet" if arguments.part == "train" else "test_gold.parquet")
        if not labelled.is_file():
            raise SystemExit(f"{labelled}: no such file. Give --corpora the folder of the corpora.")
        gold = pq.read_table(labelled, columns=["mention_id", "entity_id"]).drop_null()
        mentions = folder / f"{arguments.part}.parquet"
        # Where only some rows are labelled, each labelled entity is taken to be whole.
        labels: Labelling = "partial" if len(gold) == pq.read_metadata(mentions).num_rows else "complete"
        if arguments.trained:
            command("train", folder / "train.parquet", "--out", model, "--labels", labels)
        given = (mentions, "--model", model) if arguments.trained else (mentions,)
        command("resolve", *given, "--out", run)
        yield Corpus(name, run, gold, labels, given)


def resolved_again(corpus: Corpus, settings: str, seed: int = 0) -> Path:
    """A run of the same input under other settings, in TOML. It lasts until the next."""
    config, run = corpus.run.with_name("settings.toml"), corpus.run.with_name("again")
    config.write_text(settings)
    command("resolve", *corpus.arguments, "--out", run, "--overwrite", "--config", config, "--seed", seed)
    return run


def command(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()):
        if status := cli.main([*map(str, arguments), "--quiet"]):
            raise SystemExit(status)
