"""Tables and figures, put in their places in experiments/README.md."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from experiments.study import Study

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


def spread(rows: pd.DataFrame, by: list[str], columns: dict[str, str], digits: int = 3) -> pd.DataFrame:
    """Each column's mean and standard deviation over the seeds, under its heading."""

    def shown(found: pd.Series) -> str:
        deviation = f" ± {found.std():.{digits}f}" if found.count() > 1 else ""
        return f"{found.mean():.{digits}f}{deviation}" if found.count() else ""

    by_seed = rows.groupby([*by, "seed"], sort=False)[list(columns)].mean()
    return by_seed.groupby(by, sort=False).agg(shown).rename(columns=columns)


def write_table(study: Study, name: str, table: pd.DataFrame) -> None:
    table = table.reset_index().astype(object).fillna("")
    header = [heading[0].upper() + heading[1:] for heading in table.columns]
    text = "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *table.to_numpy()))
    print(text, flush=True)
    if (page := study.out / "experiments" / "README.md").exists():
        place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        filled = f"\n{text}\n![{name}](images/{name}.png)\n\n"
        page.write_text(place.sub(lambda found: found[1] + filled + found[2], page.read_text("utf-8")), "utf-8")


def panels(rows: int, columns: int, **shared: str | bool) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(max(3.0 * columns, 7), 2.6 * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **shared)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_prop_cycle(color=COLOURS)
        axes.grid(alpha=0.2)
    return figure, grid


def curves(axes: Axes, rows: pd.DataFrame, by: str, x: str, y: str, step: str | None = None) -> None:
    """One line for each value of `by`: the mean over seeds at each `step`, in a band from the least to the most."""
    for label, own in rows.groupby(by, sort=False):
        points = own.groupby(step or x)
        [line] = axes.plot(points[x].mean(), points[y].mean(), marker=".", label=label)
        axes.fill_between(points[x].mean(), points[y].min(), points[y].max(), color=line.get_color(), alpha=0.15, lw=0)


def dots(axes: Axes, rows: pd.DataFrame, by: str, x: str, **style: object) -> None:
    """One dot for each seed, on a line for each value of `by`."""
    by_seed = rows.groupby([by, "seed"], sort=False)[x].mean().reset_index()
    axes.scatter(by_seed[x], by_seed[by], s=18, alpha=0.7, **style)
    axes.yaxis.set_inverted(True)


def write_figure(study: Study, name: str, figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    (folder := study.out / "experiments" / "images").mkdir(parents=True, exist_ok=True)
    figure.savefig(file := folder / f"{name}.png", dpi=80)
    with Image.open(file) as drawn:
        small = drawn.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    small.save(file, optimize=True)
