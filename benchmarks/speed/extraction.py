"""How the time and memory of `extract` grow with the length of documents.

python -m benchmarks.speed.extraction
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed.processes import measure
from benchmarks.synthetic import chunks

DOCUMENTS = 100
MENTIONS_IN_EACH = (10, 100, 1_000)


def main() -> None:
    print("| Characters in each | Mentions | CPU, s | Peak memory, MB |\n|---|---|---|---|")
    passages = next(chunks(max(MENTIONS_IN_EACH)))["context"].to_pylist()
    for mentions in MENTIONS_IN_EACH:
        with tempfile.TemporaryDirectory() as folder:
            text = " ".join(passages[:mentions])
            for number in range(DOCUMENTS):
                Path(folder, f"{number}.txt").write_text(text)
            options = ["--out", f"{folder}/mentions.parquet", "--pattern", r"[A-Z][\w.,]*( [A-Z][\w.,]*)*"]
            usage = measure([sys.executable, "-m", "coref_spark", "extract", folder, *options])
        print(f"| {len(text):,} | {usage.output.split()[0]} | {usage.cpu:.1f} | {usage.peak_bytes / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
