"""What topics, sentence embeddings and a user's own vector column add to a trained model, and what they cost.

    python -m benchmarks.vectors [--only NAME ...] [--variants NAME ...]

Needs the `topics` and `embeddings` extras. Latent semantic analysis of the text stands in for the user's column.
"""

import time
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import coref_spark as cs
from benchmarks.corpora import corpora_parser
from coref_spark.evidence.embeddings import ENGLISH, load_encoder

CORPORA = ("john-smith", "ecb-plus", "weps")
VARIANTS: dict[str, dict] = {
    "none": {},
    "topics": {"topics": 32},
    "own": {},
    "embeddings": {"embedding_model": ENGLISH},
    "auto": {"embedding_model": "auto"},
}
DIMENSIONS = 64


def with_own_vectors(train: pa.Table, test: pa.Table) -> tuple[pa.Table, pa.Table]:
    column = "document" if "document" in train.column_names else "context"
    texts = [text or "" for table in (train, test) for text in table[column].to_pylist()]
    terms = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit_transform(texts)
    found = TruncatedSVD(DIMENSIONS, random_state=0).fit_transform(terms).astype(np.float32)
    vectors = pa.FixedSizeListArray.from_arrays(found.ravel(), DIMENSIONS)
    return train.append_column("own", vectors[: len(train)]), test.append_column("own", vectors[len(train) :])


def measure(folder: Path, variant: str) -> tuple[float, float]:
    """B³ F1 on the test rows, and the CPU seconds that resolving them took."""
    train, test = (pq.read_table(folder / f"{part}.parquet") for part in ("train", "test"))
    if variant == "own":
        train, test = with_own_vectors(train, test)
    model = cs.train(train, config={"features": {"vectors": VARIANTS[variant]}})
    if variant == "embeddings":
        load_encoder(ENGLISH).encode.cache_clear()  # folds share their texts
    started = time.process_time()
    run = cs.resolve(test, model=model)
    seconds = time.process_time() - started
    return cs.evaluate(run, folder / "test_gold.parquet")["b3_f1"], seconds


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=CORPORA, metavar="NAME")
    parser.add_argument("--variants", nargs="+", default=list(VARIANTS), choices=list(VARIANTS))
    arguments = parser.parse_args()
    # This loads the kernels, which no variant should pay for.
    cs.resolve(Path(__file__).parents[1] / "examples" / "people.csv")
    print("| Corpus | Vectors | B³ F1 | CPU seconds to resolve |\n|---|---|---|---|")
    for name in arguments.only:
        folders = sorted(file.parent for file in (arguments.corpora / name).rglob("train.parquet"))
        if not folders:
            parser.error(f"{arguments.corpora / name} has no train.parquet. Give --corpora the folder of the corpora.")
        for variant in arguments.variants:
            scores, seconds = zip(*(measure(folder, variant) for folder in folders), strict=True)
            print(f"| {name} | {variant} | {mean(scores):.3f} | {sum(seconds):.1f} |", flush=True)


if __name__ == "__main__":
    main()
