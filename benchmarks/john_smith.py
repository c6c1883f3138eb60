"""From raw articles to entities with no labels, on the John Smith corpus.

    python -m benchmarks.john_smith [--documents FOLDER] [--ner] [--one-in N] [--model MODEL]

An article's folder is its entity, and its first John Smith stands for it. With --ner, `resolve` takes the articles
themselves, so every named entity is resolved beside him, and an article where he is missed has no recall.
Exits with 1 if the mean B³ F1 misses the target.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import harmonic_mean, mean

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.metrics import evaluate_labels

PATTERN = r"John( [A-Z]\w*\.?)* Smith"
TARGET_ALONE, TARGET_AMONG_OTHERS = 0.85, 0.8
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
    parser.add_argument("--model", help="such as one that was fitted without these articles")
    arguments = parser.parse_args()
    model, target = (
        ["--model", arguments.model] if arguments.model else [],
        TARGET_AMONG_OTHERS if arguments.ner else TARGET_ALONE,
    )
    documents, found = arguments.documents, []
    if not documents.is_dir():
        parser.error(f"{documents}: no such folder. Give --documents the articles, in one folder for each person.")
    with tempfile.TemporaryDirectory() as scratch:
        mentions, chosen = Path(scratch, "mentions.parquet"), Path(scratch, "articles")
        for article in (articles := sorted(documents.glob("*/*"))[:: arguments.one_in]):
            (chosen / article.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(article, chosen / article.parent.name)
        if not arguments.ner:
            coref_spark("extract", chosen, "--out", mentions, "--pattern", PATTERN)
        for seed in SEEDS:
            # The run that is overwritten hands on its names, so that they are found only once.
            source, run = chosen if arguments.ner else mentions, Path(scratch, "run")
            coref_spark("resolve", source, "--out", run, "--overwrite", "--seed", seed, *model)
            if (missed := len(articles) - len(gold := first_matches(run / "mentions"))) and not arguments.ner:
                sys.exit(f"No John Smith was found in {missed} articles.")
            scores = evaluate_labels(pq.read_table(run / "assignments"), gold)
            precision, recall = scores["b3_precision"], scores["b3_recall"] * len(gold) / len(articles)
            found.append(harmonic_mean([precision, recall]))
            print(
                f"Seed {seed}: B³ precision {precision:.3f}, recall {recall:.3f}, "
                f"F1 {found[-1]:.3f}; {scores['predicted_entities']} entities for {scores['true_entities']} people"
            )
    print(f"Mean B³ F1 over {len(articles)} articles, with {missed} missed: {mean(found):.3f} (target {target})")
    return int(mean(found) < target)


if __name__ == "__main__":
    sys.exit(main())
