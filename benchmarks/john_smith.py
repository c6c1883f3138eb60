"""From raw articles to entities with no labels: `extract`, then `resolve`, on the John Smith corpus.

    python -m benchmarks.john_smith [--documents FOLDER] [--ner] [--one-in N]

An article's folder is its entity, and its first John Smith stands for it. With --ner, every named entity is extracted
and resolved beside him. Exits with 1 if the mean B³ F1 misses the target.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.metrics import evaluate_labels

PATTERN = r"John( [A-Z]\w*\.?)* Smith"
TARGET = 0.85
SEEDS = (0, 1, 2)


def coref_spark(*arguments: object) -> None:
    command = [sys.executable, "-m", "coref_spark", *map(str, arguments), "--quiet"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def first_matches(mentions: Path) -> pa.Table:
    rows = pq.read_table(mentions).to_pandas()
    rows = rows[rows.name.str.fullmatch(f".*{PATTERN}.*")].sort_values("start").drop_duplicates("doc_id")
    return pa.table({"mention_id": list(rows.mention_id), "entity_id": [path.split("/")[0] for path in rows.doc_id]})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--documents", type=Path, default=Path("../shared/corpora/as-published/john-smith"))
    parser.add_argument("--ner", action="store_true", help="find named entities, which needs the ner extra")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="take every Nth article")
    arguments = parser.parse_args()
    documents, found = arguments.documents, []
    if not documents.is_dir():
        parser.error(f"{documents}: no such folder. Give --documents the articles, in one folder for each person.")
    with tempfile.TemporaryDirectory() as scratch:
        mentions, chosen = Path(scratch, "mentions.parquet"), Path(scratch, "articles")
        for article in (articles := sorted(documents.glob("*/*"))[:: arguments.one_in]):
            (chosen / article.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(article, chosen / article.parent.name)
        coref_spark("extract", chosen, "--out", mentions, *(["--ner"] if arguments.ner else ["--pattern", PATTERN]))
        gold, count = first_matches(mentions), pq.read_metadata(mentions).num_rows
        print(f"{count:,} mentions, with a John Smith in {len(gold)} of {len(articles)} articles")
        if missed := len(articles) - len(gold):
            sys.exit(f"No John Smith was found in {missed} articles.")
        for seed in SEEDS:
            coref_spark("resolve", mentions, "--out", run := Path(scratch, f"run-{seed}"), "--seed", seed)
            scores = evaluate_labels(pq.read_table(run / "assignments"), gold)
            found.append(scores["b3_f1"])
            print(
                f"Seed {seed}: B³ precision {scores['b3_precision']:.3f}, recall {scores['b3_recall']:.3f}, "
                f"F1 {found[-1]:.3f}; {scores['predicted_entities']} entities for {scores['true_entities']} people"
            )
    print(f"Mean B³ F1 over {len(gold)} articles: {mean(found):.3f} (target {TARGET})")
    return int(mean(found) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
