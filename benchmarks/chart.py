"""Draw the README's chart from the first table of docs/accuracy.md.

python -m benchmarks.chart
"""

from itertools import takewhile
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
SERIES = {
    "Simple rival": ("Grouping by name, or TF-IDF at its best threshold", "x", "#8a8a8a"),
    "F1": ("coref-spark, with no labels or settings", "o", "#003f6b"),
}


def scores() -> pd.DataFrame:
    lines = (DOCS / "accuracy.md").read_text(encoding="utf-8").partition("| Corpus ")[2].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in takewhile(bool, lines))
    return pd.DataFrame(rows, columns=["Corpus", *header]).set_index("Corpus")[list(SERIES)].apply(pd.to_numeric)


def main() -> None:
    table, figure = scores()[::-1], Figure((7.5, 5.2), layout="constrained")
    axes = figure.subplots()
    for column, (label, marker, colour) in SERIES.items():
        axes.scatter(table[column], table.index, label=label, marker=marker, color=colour, zorder=2)
    axes.set_xlabel("F1 on corpora that the model has never seen")
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(DOCS / "images" / "accuracy.png", dpi=110)


if __name__ == "__main__":
    main()
