"""Speed and scale against their targets, with the rivals run side by side. Prints Markdown.

    python -m benchmarks.speed [--only patentsview small-file ...] [--repeats 3] [--scale 0.01]

Times are of whole processes, with kernels already compiled. A ratio against a rival uses the shorter time that it
reports of itself. The rivals need their own packages. Exits with 1 if a target is missed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import Bench, Data, Run
from benchmarks.speed_report import Ratio, report

EXAMPLE = Path(__file__).parents[1] / "examples" / "people.csv"
Measure = Callable[[Bench], Iterator[Ratio]]


def against(bench: Bench, rival: str, corpus: str, labels: str) -> tuple[Run, Run]:
    train, test = bench.corpus(corpus)
    model = bench.train(train, "--labels", labels).model
    bench.rival(rival, "train", train)
    return bench.resolve(test, "--model", model), bench.rival(rival, "resolve", test)


def patentsview(bench: Bench) -> Iterator[Ratio]:
    ours, theirs = against(bench, "splink", "patentsview", "complete")
    yield Ratio("Resolve patentsview: Splink's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 1.5)
    yield Ratio(
        "Resolve patentsview: our memory over Splink's", ours.usage.peak_bytes / theirs.usage.peak_bytes, "<", 1
    )
    yield Ratio("Resolve patentsview: our B³ F1 less Splink's", ours.f1 - theirs.f1, ">", 0)


def wikilinks(bench: Bench) -> Iterator[Ratio]:
    ours, theirs = against(bench, "linear", "wikilinks", "partial")
    yield Ratio("Resolve wikilinks: the linear rival's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 5)
    yield Ratio("Resolve wikilinks: our B³ F1 less the linear rival's", ours.f1 - theirs.f1, ">", 0)


def training(bench: Bench) -> Iterator[Ratio]:
    train, _ = bench.corpus("patentsview")
    ours, theirs = bench.train(train, "--labels", "complete"), bench.rival("splink", "train", train)
    yield Ratio("Train on patentsview: Splink's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 1)


def scaling(bench: Bench) -> Iterator[Ratio]:
    small, large = (bench.resolve(bench.synthetic(mentions)) for mentions in (150_000, 1_500_000))
    yield Ratio("Synthetic: time at 1.5 million mentions over 150,000", large.usage.wall / small.usage.wall, "≤", 12)
    yield Ratio("Synthetic: GB in process at 1.5 million", large.usage.peak_bytes / 1e9, "<", 6)


def skew(bench: Bench) -> Iterator[Ratio]:
    """A cap on pairs would show as a fall in F1."""
    for shape in ("one-name", "one-entity"):
        small, large = (bench.resolve(bench.synthetic(mentions, shape)) for mentions in (20_000, 200_000))
        yield Ratio(f"Synthetic, {shape}: time at 200,000 over 20,000", large.usage.wall / small.usage.wall, "≤", 13)
        yield Ratio(f"Synthetic, {shape}: B³ F1 at 200,000 less that at 20,000", large.f1 - small.f1)


def local_spark(bench: Bench) -> Iterator[Ratio]:
    data = bench.synthetic(1_500_000)
    here, spark = bench.resolve(data), bench.resolve(data, "--master", "local[2]", how=" on local[2]", cores=2)
    yield Ratio(
        "Synthetic: time on local[2] over in process, at 1.5 million", spark.usage.wall / here.usage.wall, "≤", 2
    )


@contextmanager
def loopback_cluster(bench: Bench) -> Iterator[Callable[[int], list[object]]]:
    """A function that gives the options for so many one-core executors, with heaps of 1 GB there and on the driver."""
    from scripts.cluster import cluster, free_port, spark_environment

    def options(executors: int) -> list[object]:
        conf = {"spark.cores.max": executors, "spark.driver.memory": "1g", "spark.executor.memory": "1g"}
        config = Path(folder, f"{executors}.toml")
        config.write_text("[spark.conf]\n" + "".join(f'"{name}" = "{value}"\n' for name, value in conf.items()))
        return ["--master", url, "--config", config]

    with (
        tempfile.TemporaryDirectory(dir=bench.scratch) as folder,
        cluster(Path(folder), free_port(), os.environ | spark_environment()) as url,
    ):
        yield options


def executors(bench: Bench) -> Iterator[Ratio]:
    mentions, labelled, sampling, learning = bench.synthetic(1_500_000), bench.synthetic(150_000), [], []
    with loopback_cluster(bench) as options:
        for count, how in ((1, " on one executor"), (2, " on two executors")):
            rounds = bench.resolve(mentions, *options(count), how=how, cores=count).manifest["rounds"]
            sampling.append(sum(done["seconds"] for done in rounds))
            learning.append(_seconds_of_passes(bench.train(labelled, *options(count), how=how)))
    yield Ratio("Synthetic: sampling rounds, time on one executor over two", sampling[0] / sampling[1], "≥", 1.7)
    yield Ratio("Synthetic: gradient rounds, time on one executor over two", learning[0] / learning[1], "≥", 1.7)


def _seconds_of_passes(run: Run) -> float:
    """From the progress display, since a model is the same on every engine and so holds no timings."""
    lines = re.findall(r"^\[ *([\d.]+)s\] (Pass \d)?", run.usage.progress, re.MULTILINE)
    passes = [number for number, (_, is_pass) in enumerate(lines) if is_pass]
    return float(lines[passes[-1]][0]) - float(lines[passes[0] - 1][0])


def six_million(bench: Bench) -> Iterator[Ratio]:
    """It has met its target if it finishes. The heaps do not bound the Python workers, hence the ratio."""
    with loopback_cluster(bench) as options:
        small, large = (
            bench.resolve(bench.synthetic(mentions), *options(2), how=" on two executors", once=True, cores=2)
            for mentions in (1_500_000, 6_000_000)
        )
    title = "Synthetic: 6 million finished with 1 GB heaps; {} over that at 1.5 million"
    yield Ratio(title.format("time"), large.usage.wall / small.usage.wall)
    yield Ratio(title.format("memory of all processes"), large.usage.peak_bytes / small.usage.peak_bytes)


def small_data(bench: Bench) -> Data:
    (file := bench.scratch / "small.csv").write_bytes(b"".join(EXAMPLE.read_bytes().splitlines(keepends=True)[:201]))
    return Data("200 rows", file)


def small_file(bench: Bench) -> Iterator[Ratio]:
    often = replace(bench, repeats=max(5, bench.repeats))
    imports = often.timed("import numba, pyarrow.parquet", [sys.executable, "-c", "import numba, pyarrow.parquet"])
    ours = often.resolve(small_data(bench))
    yield Ratio("200 rows: time over that of importing numba and Arrow", ours.usage.wall / imports.usage.wall, "≤", 4)


def compilation(bench: Bench) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory(dir=bench.scratch) as cache:
        first, second = (
            bench.resolve(small_data(bench), how=how, once=True, cache=Path(cache))
            for how in (", first run", ", second run")
        )
    yield Ratio("Seconds that the first run spends compiling", first.usage.wall - second.usage.wall)


MEASURES: dict[str, Measure] = {
    "patentsview": patentsview,
    "wikilinks": wikilinks,
    "train": training,
    "scaling": scaling,
    "skew": skew,
    "local-spark": local_spark,
    "executors": executors,
    "six-million": six_million,
    "small-file": small_file,
    "compile": compilation,
}


def warm_up(bench: Bench, chosen: list[str]) -> None:
    """Compile what the chosen measures use, on the same kinds of column."""
    unrecorded = replace(bench, runs={}, repeats=1, scale=0, scratch=bench.scratch / "warm-up")
    unrecorded.scratch.mkdir(exist_ok=True)
    unrecorded.resolve(small_data(unrecorded))
    unrecorded.resolve(unrecorded.synthetic(0))
    if {"patentsview", "train"} & set(chosen):
        unrecorded.train(unrecorded.corpus("patentsview")[0], "--labels", "complete")
    if {"wikilinks", "executors"} & set(chosen):
        unrecorded.train(unrecorded.synthetic(0))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES), help="the measures to take")
    parser.add_argument("--tools", type=Path, default=Path("../shared/tools"), help="the folder of the rivals")
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
    parser.add_argument("--scratch", type=Path, help="keep the synthetic inputs here, for the next time")
    parser.add_argument("--repeats", type=int, default=1, help="take the median of so many runs")
    parser.add_argument("--scale", type=float, default=1.0, help="shrink every input, to try the benchmark itself")
    options = parser.parse_args()
    if options.repeats < 1 or not 0 < options.scale <= 1:
        parser.error("--repeats must be at least 1, and --scale above 0 and at most 1")
    if {"patentsview", "wikilinks", "train"} & set(options.only):
        for name in ("tools", "corpora"):
            if not getattr(options, name).is_dir():
                parser.error(f"{getattr(options, name)}: no such folder. Give --{name}, or other measures to --only.")
    return options


def main() -> int:
    options, ratios, failed = parse_options(), [], []
    with tempfile.TemporaryDirectory(prefix="coref-spark-speed-") as temporary:
        (scratch := (options.scratch or Path(temporary)).resolve()).mkdir(parents=True, exist_ok=True)
        bench = Bench(options.tools, options.corpora, scratch, options.scale, options.repeats)
        print("Warming up", file=sys.stderr)
        try:
            warm_up(bench, options.only)
        except subprocess.CalledProcessError as error:
            sys.exit(error.stderr)
        for name in options.only:
            try:
                ratios += MEASURES[name](bench)
            except subprocess.CalledProcessError as error:
                print(error, error.stderr[-3000:], sep="\n", file=sys.stderr)
                failed.append(name)
            except KeyboardInterrupt:  # what has been measured may have taken an hour
                failed.append(name)
                break
    print(report(bench, ratios, failed))
    return int(bool(failed) or (options.scale == 1 and any(ratio.met is False for ratio in ratios)))


if __name__ == "__main__":
    sys.exit(main())
