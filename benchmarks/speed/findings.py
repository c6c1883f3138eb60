"""The speed benchmark's findings, as Markdown."""

import operator
import platform
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import psutil

from benchmarks.speed.bench import Bench, Run
from coref_spark.engines.dataset import TRAFFIC
from coref_spark.engines.local.engine import LocalEngine

RELATIONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
_COUNTS = dict.fromkeys(("candidates", "screened", "rejected", "scored", "shuffled_rows"), 1e3)
_COUNTS |= dict.fromkeys(("shuffled_bytes", "stored_bytes"), 1e6)
_COUNT_TITLES = [f"{name} by round, in {unit:,.0f}s" for name, unit in _COUNTS.items()]
_TRAFFIC_TITLES = [f"{name} by stage" for name in TRAFFIC]


class Ratio(NamedTuple):
    title: str
    value: float
    relation: str = ""
    """Empty for a figure that has no target."""
    target: float = 0

    @property
    def met(self) -> bool | None:
        return RELATIONS[self.relation](self.value, self.target) if self.relation else None


def method(bench: Bench) -> str:
    text = (
        f"{LocalEngine().threads} cores ({platform.machine()}), {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"Python {platform.python_version()}; the median of {bench.repeats}."
    )
    if bench.scale < 1:
        text += f" **Inputs were shrunk to {bench.scale:g} of their size, so the targets do not apply.**"
    return text


def section(name: str, ratios: Sequence[Ratio], runs: Sequence[Run], judged: bool, finished: bool) -> str:
    """One measure, with the runs that no earlier one had made."""
    verdicts = [_verdict(ratio, judged) for ratio in ratios] + [[name, "failed", "", "no"]] * (not finished)
    usage = ["Run", "Wall, s", "Self-reported, s", "CPU, s", "Peak memory, MB", "B³ F1"]
    work = ["Run", "Seconds by stage", "Proposals a second on each core", *_COUNT_TITLES, *_TRAFFIC_TITLES]
    room = ["Run", "Peak of one executor, MB", "Peak disk over the input: --out", "spark.local.dir", "Both"]
    tables = [
        (["Measure", "Found", "Target", "Met"], verdicts),
        (usage, [_usage(run) for run in runs]),
        (work, [_work(run) for run in runs if "traffic" in run.manifest]),
        (room, [_room(run) for run in runs if run.input_bytes and any(run.usage.disk_bytes)]),
    ]
    return "\n\n".join([f"## {name}", *(_table(header, rows) for header, rows in tables if rows)])


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _verdict(ratio: Ratio, judged: bool) -> list[str]:
    if not ratio.relation:
        return [ratio.title, f"{ratio.value:.3g}", "", ""]
    met = ("yes" if ratio.met else "no") if judged else ""
    return [ratio.title, f"{ratio.value:.3g}", f"{ratio.relation} {ratio.target:g}", met]


def _usage(run: Run) -> list[str]:
    return [
        run.title,
        f"{run.usage.wall:.2f}",
        "" if run.own_seconds is None else f"{run.own_seconds:.2f}",
        f"{run.usage.cpu:.2f}",
        f"{run.usage.peak_bytes / 1e6:,.0f}",
        "" if run.f1 is None else f"{run.f1:.3f}",
    ]


def _room(run: Run) -> list[str]:
    executor = f"{run.usage.executor_bytes / 1e6:,.0f}" if run.usage.executor_bytes else ""
    return [run.title, executor, *(f"{size / run.input_bytes:.1f}" for size in run.usage.disk_bytes)]


def _work(run: Run) -> list[str]:
    """Proposals are counted against the whole time of the rounds, shuffles included."""
    rounds, stages = run.manifest["rounds"], run.manifest["traffic"].items()
    core_seconds = sum(done["seconds"] for done in rounds) * (run.cores or LocalEngine().threads)
    return [
        run.title,
        ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in run.manifest["timings"].items()),
        f"{sum(done['proposed'] for done in rounds) / core_seconds:,.0f}" if core_seconds else "",
        *(", ".join(f"{done[name] / unit:,.1f}" for done in rounds) for name, unit in _COUNTS.items()),
        *(", ".join(f"{stage} {own[name] / _COUNTS[name]:,.1f}" for stage, own in stages) for name in TRAFFIC),
    ]
