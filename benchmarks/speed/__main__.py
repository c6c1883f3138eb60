"""Speed and scale against their targets, with the rivals run side by side. Prints each measure as Markdown.

    python -m benchmarks.speed [--only patentsview small-file ...] [--repeats 3] [--scale 0.01]

Times are of whole processes, with kernels already compiled. A ratio against a rival uses the shorter time that it
reports of itself. The rivals need their own packages. Measures that are taken together share their runs.
Exits with 1 if a target is missed.
"""

import argparse
import compileall
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import coref_spark
from benchmarks.ablation import never_meet
from benchmarks.speed.bench import Bench, Data, Run
from benchmarks.speed.findings import Ratio, method, section

EXAMPLE = Path(__file__).parents[2] / "examples" / "people.csv"
EXECUTORS = {1: " on one executor", 2: " on two executors"}
SMALL_HEAP = "512m"
"""About the least that Spark accepts for an executor."""
SPLINK_COLUMNS = "--names first_name surname --codes dob postcode_fake --exact birth_place occupation"
Measure = Callable[[Bench], Iterator[Ratio]]


def against(bench: Bench, rival: str, corpus: str, labels: str) -> tuple[Run, Run]:
    train, test = bench.corpus(corpus)
    model = bench.train(train, "--labels", labels).model
    bench.rival(rival, "train", train)
    return bench.resolve(test, "--model", model), bench.rival(rival, "resolve", test)


def patentsview(bench: Bench) -> Iterator[Ratio]:
    ours, theirs = against(bench, "splink", "patentsview", "complete")
    yield Ratio("Resolve patentsview: Splink's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 2)
    yield Ratio(
        "Resolve patentsview: our memory over Splink's", ours.usage.peak_bytes / theirs.usage.peak_bytes, "<", 1
    )
    yield Ratio("Resolve patentsview: our B³ F1 less Splink's", ours.f1 - theirs.f1, ">", 0)
    default = bench.resolve(bench.corpus("patentsview")[1], how=" with the default model")
    yield Ratio(
        "... with the default model: Splink's time over ours", theirs.own_seconds / default.usage.wall, "≥", 1.7
    )
    yield Ratio("... with the default model: our B³ F1 less Splink's", default.f1 - theirs.f1, ">", 0)


def wikilinks(bench: Bench) -> Iterator[Ratio]:
    ours, theirs = against(bench, "linear", "wikilinks", "partial")
    yield Ratio("Resolve wikilinks: the linear rival's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 8)
    yield Ratio("Resolve wikilinks: GB at our peak", ours.usage.peak_bytes / 1e9, "≤", 1.1)
    yield Ratio("Resolve wikilinks: our B³ F1 less the linear rival's", ours.f1 - theirs.f1, ">", 0)


def training(bench: Bench) -> Iterator[Ratio]:
    train, _ = bench.corpus("patentsview")
    ours, theirs = bench.train(train, "--labels", "complete"), bench.rival("splink", "train", train)
    yield Ratio("Train on patentsview: Splink's time over ours", theirs.own_seconds / ours.usage.wall, "≥", 1.5)


def historical(bench: Bench) -> Iterator[Ratio]:
    folder = bench.corpora / "records" / "historical-50k"
    ours = bench.resolve(Data(folder.name, folder / "test.parquet", folder / "test_gold.parquet"))
    script = [sys.executable, bench.tools / "rival_splink_records.py", folder, *SPLINK_COLUMNS.split()]
    theirs = json.loads(bench.timed(f"splink: resolve {folder.name}", script).usage.output.splitlines()[-1])
    yield Ratio("Resolve historical-50k: Splink's time over ours", theirs["resolve_s"] / ours.usage.wall, "≥", 2)
    yield Ratio("Resolve historical-50k: our B³ F1 less Splink's", ours.f1 - theirs["b3_f1"], ">", 0)


def scaling(shape: str, bench: Bench) -> Iterator[Ratio]:
    small, large = (bench.resolve(bench.synthetic(mentions, shape)) for mentions in (150_000, 1_500_000))
    yield Ratio(f"Synthetic, {shape}: time at 1.5 million over 150,000", large.usage.wall / small.usage.wall, "≤", 11)
    yield Ratio(f"Synthetic, {shape}: GB in process at 1.5 million", large.usage.peak_bytes / 1e9, "<", 4)


def skew(bench: Bench) -> Iterator[Ratio]:
    for shape in ("one-name", "one-entity"):
        small, large = (bench.resolve(bench.synthetic(mentions, shape)) for mentions in (20_000, 200_000))
        yield Ratio(f"Synthetic, {shape}: time at 200,000 over 20,000", large.usage.wall / small.usage.wall, "≤", 13)
        yield Ratio(f"Synthetic, {shape}: B³ F1 at 200,000 less that at 20,000", large.f1 - small.f1)
    for data in (bench.synthetic(mentions, "one-name") for mentions in (20_000, 200_000)):
        yield Ratio(f"{data.title}: true pairs that even an oracle leaves apart", never_meet(data.mentions))


def local_spark(bench: Bench) -> Iterator[Ratio]:
    data = bench.synthetic(1_500_000)
    here, spark = bench.resolve(data), bench.resolve(data, "--master", "local[2]", how=" on local[2]", cores=2)
    yield Ratio(
        "Synthetic: time on local[2] over in process, at 1.5 million", spark.usage.wall / here.usage.wall, "≤", 2
    )


@contextmanager
def loopback_cluster(bench: Bench) -> Iterator[Callable[..., list[object]]]:
    """A function that gives the options for so many executors, with a heap of 1 GB on the driver.

    Each executor is held to one core with its Python worker, or a lone one would spread over two.
    """
    from scripts.cluster import cluster, free_port, spark_environment

    def options(executors: int, heap: str = "1g", compress: bool = False) -> list[object]:
        conf = {"spark.cores.max": executors, "spark.driver.memory": "1g", "spark.executor.memory": heap}
        conf["spark.shuffle.compress"] = str(compress).lower()
        lines = ["[spark.conf]", *(f'"{name}" = "{value}"' for name, value in conf.items())]
        (config := Path(folder, "settings.toml")).write_text("\n".join(lines))
        return ["--master", url, "--config", config]

    environment = os.environ | spark_environment() | {"SPARK_LOCAL_DIRS": str(bench.spark_local)}
    try:
        with (
            tempfile.TemporaryDirectory(dir=bench.scratch) as folder,
            cluster(Path(folder), free_port(), environment, pinned=True) as url,
        ):
            yield options
    finally:
        shutil.rmtree(bench.spark_local, ignore_errors=True)


def executors(bench: Bench) -> Iterator[Ratio]:
    data = bench.synthetic(1_500_000)
    with loopback_cluster(bench) as options:
        runs = [bench.resolve(data, *options(count), how=how, cores=count) for count, how in EXECUTORS.items()]
        one, two = (sum(done["seconds"] for done in run.manifest["rounds"]) for run in runs)
        yield Ratio("Synthetic: sampling rounds, time on one executor over two", one / two, "≥", 1.7)


def against_earlier(bench: Bench) -> Iterator[Ratio]:
    """Each release first resolves a small input, so that its kernels are compiled."""
    times = []
    for code, release in ((None, ""), (bench.earlier, ", the earlier release")):
        with tempfile.TemporaryDirectory(dir=bench.scratch) as cache:
            first = bench.resolve(
                small_data(bench), how=f", first run{release}", once=True, cache=Path(cache), code=code
            )
        bench.resolve(bench.synthetic(0), how=release, code=code)
        with loopback_cluster(bench) as options:
            large = bench.resolve(
                bench.synthetic(1_500_000), *options(2), how=EXECUTORS[2] + release, cores=2, code=code
            )
        times.append((first.usage.wall, large.usage.wall))
    yield Ratio("200 rows: time of a first run over the earlier release's", times[0][0] / times[1][0], "≤", 1)
    yield Ratio("Synthetic: the earlier release's time over ours, on two executors", times[1][1] / times[0][1], "≥", 2)


def gradients(bench: Bench) -> Iterator[Ratio]:
    data = bench.synthetic(1_500_000)
    with loopback_cluster(bench) as options:
        one, two = (bench.one_pass(data, *options(count), how=how).own_seconds for count, how in EXECUTORS.items())
        yield Ratio("Synthetic: a pass of gradient rounds, time on one executor over two", one / two, "≥", 1.7)


def largest(bench: Bench) -> Iterator[Ratio]:
    """It has met its target if it finishes. The heaps do not bound the Python workers, hence the ratio."""
    how = f"{EXECUTORS[2]} with heaps of {SMALL_HEAP}"
    with loopback_cluster(bench) as options:
        small, large = (
            bench.resolve(
                bench.synthetic(mentions), *options(2, SMALL_HEAP, compress=True), how=how, once=True, cores=2
            )
            for mentions in (1_500_000, 15_000_000)
        )
    title = "Synthetic: 15 million finished with a driver's heap of 1 GB; {} over that at 1.5 million"
    yield Ratio(title.format("time"), large.usage.wall / small.usage.wall)
    yield Ratio(title.format("memory of one executor"), large.usage.executor_bytes / small.usage.executor_bytes)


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
    yield Ratio("200 rows: time of the first run over a later one", first.usage.wall / second.usage.wall)


MEASURES: dict[str, Measure] = {
    "patentsview": patentsview,
    "wikilinks": wikilinks,
    "train": training,
    "historical": historical,
    "scaling": partial(scaling, "zipf"),
    "records": partial(scaling, "records"),
    "skew": skew,
    "local-spark": local_spark,
    "executors": executors,
    "earlier": against_earlier,
    "gradients": gradients,
    "largest": largest,
    "small-file": small_file,
    "compile": compilation,
}


def warm_up(bench: Bench, chosen: list[str]) -> None:
    """Compile what the chosen measures use, on the same kinds of column, and the modules as an install would."""
    compileall.compile_dir(Path(coref_spark.__file__).parent, quiet=1)
    unrecorded = replace(bench, runs={}, repeats=1, scale=0, scratch=bench.scratch / "warm-up")
    unrecorded.scratch.mkdir(exist_ok=True)
    unrecorded.resolve(small_data(unrecorded))
    unrecorded.resolve(unrecorded.synthetic(0))
    if {"patentsview", "train"} & set(chosen):
        unrecorded.train(unrecorded.corpus("patentsview")[0], "--labels", "complete")
    if {"wikilinks", "gradients"} & set(chosen):
        unrecorded.train(unrecorded.synthetic(0))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=MEASURES, help="the measures to take (default: all)")
    parser.add_argument("--earlier", type=Path, help="a checkout of an earlier release, for the measure of that name")
    parser.add_argument("--tools", type=Path, default=Path("../shared/tools"), help="the folder of the rivals")
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
    parser.add_argument("--scratch", type=Path, help="keep the synthetic inputs here, for the next time")
    parser.add_argument("--repeats", type=int, default=1, help="take the median of so many runs")
    parser.add_argument("--scale", type=float, default=1.0, help="shrink every input, to try the benchmark itself")
    options = parser.parse_args()
    options.only = options.only or [name for name in MEASURES if name != "earlier" or options.earlier]
    if "earlier" in options.only and not options.earlier:
        parser.error("the measure earlier needs --earlier")
    if options.repeats < 1 or not 0 < options.scale <= 1:
        parser.error("--repeats must be at least 1, and --scale above 0 and at most 1")
    if {"patentsview", "wikilinks", "train", "historical"} & set(options.only):
        for name in ("tools", "corpora"):
            if not getattr(options, name).is_dir():
                parser.error(f"{getattr(options, name)}: no such folder. Give --{name}, or other measures to --only.")
    return options


def take(bench: Bench, name: str) -> bool:
    """Print a measure, or as much of it as there is when it fails or is interrupted. Says whether all was well."""
    ratios, earlier, finished = [], len(bench.runs), False
    try:
        for ratio in MEASURES[name](bench):
            ratios.append(ratio)
        finished = True
    except subprocess.CalledProcessError as error:
        print(error, error.stderr[-3000:], sep="\n", file=sys.stderr)
    finally:
        print("\n" + section(name, ratios, list(bench.runs.values())[earlier:], bench.scale == 1, finished), flush=True)
    return finished and (bench.scale < 1 or all(ratio.met is not False for ratio in ratios))


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="coref-spark-speed-") as temporary:
        (scratch := (options.scratch or Path(temporary)).resolve()).mkdir(parents=True, exist_ok=True)
        bench = Bench(options.tools, options.corpora, scratch, options.scale, options.repeats, options.earlier)
        print("Warming up", file=sys.stderr)
        try:
            warm_up(bench, options.only)
            print(method(bench), flush=True)
            verdicts = [take(bench, name) for name in options.only]
        except subprocess.CalledProcessError as error:
            sys.exit(error.stderr)
        except KeyboardInterrupt:
            return 1
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
