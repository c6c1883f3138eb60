"""Running and scoring us and the rivals, and keeping a record of every run."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.speed.processes import Usage, measure
from benchmarks.synthetic import write_mentions
from coref_spark.metrics import evaluate_labels

IDS = ["mention_id", "entity_id"]
COREF_SPARK = (sys.executable, "-m", "coref_spark")


class Data(NamedTuple):
    title: str
    mentions: Path
    gold: Path | None = None


@dataclass
class Run:
    title: str
    usage: Usage
    f1: float | None = None
    own_seconds: float | None = None
    """What the process reports of itself."""
    manifest: dict[str, Any] = field(default_factory=dict)
    model: Path | None = None
    cores: int | None = None
    """Where the run was not given all of the machine's."""
    input_bytes: int = 0


@dataclass
class Bench:
    """A run that several measures need is made once, and known by its title."""

    tools: Path
    corpora: Path
    scratch: Path
    scale: float
    repeats: int
    earlier: Path | None = None
    """A checkout of an earlier release."""
    runs: dict[str, Run] = field(default_factory=dict)

    @property
    def spark_local(self) -> Path:
        """Where Spark shuffles and spills."""
        return self.scratch / "spark"

    def synthetic(self, mentions: int, shape: str = "zipf") -> Data:
        count = max(200, round(mentions * self.scale))
        labelled = self.scratch / f"{shape}-{count}.parquet"
        if not labelled.exists():
            write_mentions(labelled, count, shape)
        return Data(f"{count:,} synthetic ({shape})", labelled, labelled)

    def corpus(self, name: str) -> tuple[Data, Data]:
        """The training part and the test part. A share of either is a run of names, so that namesakes stay together."""
        folder = self.corpora / name
        if self.scale < 1:
            whole, folder = folder, self.scratch / name
            folder.mkdir(exist_ok=True)
            for part in ("train", "test"):
                table = pq.read_table(whole / f"{part}.parquet").sort_by("name")
                table = table.slice(0, max(5_000, round(len(table) * self.scale)))
                pq.write_table(table, folder / f"{part}.parquet")
            gold = pq.read_table(whole / "test_gold.parquet")
            pq.write_table(gold.filter(pc.is_in(gold["mention_id"], table["mention_id"])), folder / "test_gold.parquet")
        return Data(name, folder / "train.parquet"), Data(name, folder / "test.parquet", folder / "test_gold.parquet")

    def resolve(
        self,
        data: Data,
        *options: object,
        how: str = "",
        once: bool = False,
        cache: Path | None = None,
        cores: int | None = None,
        code: Path | None = None,
    ) -> Run:
        """`code` is a checkout of another release, to run in place of this one."""
        if (title := f"resolve {data.title}{how}") not in self.runs:
            out = self.scratch / "run"
            environment = {"SPARK_LOCAL_DIRS": str(self.spark_local)}
            environment |= {"COREF_SPARK_CACHE": str(cache)} if cache else {}
            environment |= {"PYTHONPATH": str(code), "PYTHONSAFEPATH": "1"} if code else {}
            command = [*COREF_SPARK, "resolve", data.mentions, "--out", out, *options]
            run = self.timed(title, command, out, once, environment, [out, self.spark_local] * ("--master" in options))
            run.manifest = json.loads((out / "manifest.json").read_text())
            run.f1, run.cores, run.input_bytes = _f1(out / "assignments", data), cores, data.mentions.stat().st_size
            shutil.rmtree(out)
        return self.runs[title]

    def train(self, data: Data, *options: object, how: str = "") -> Run:
        if (title := f"train {data.title}{how}") not in self.runs:
            model = self.scratch / f"model-{len(self.runs)}.json"
            self.timed(title, [*COREF_SPARK, "train", data.mentions, "--out", model, *options], model).model = model
        return self.runs[title]

    def one_pass(self, data: Data, *options: object, how: str) -> Run:
        command = [sys.executable, "-m", "benchmarks.speed.one_pass", data.mentions, *options]
        run = self.timed(f"a pass of training on {data.title}{how}", command)
        run.own_seconds = float(run.usage.output.split()[-1])
        return run

    def rival(self, rival: str, step: str, data: Data) -> Run:
        """`resolve` uses the model that `train` last made for the rival."""
        if (title := f"{rival}: {step} {data.title}") not in self.runs:
            model, out = self.scratch / f"{rival}.json", self.scratch / f"{rival}.parquet"
            script = Path(__file__).with_name("rival_step.py")
            run = self.timed(title, [sys.executable, script, self.tools, rival, step, data.mentions, model, out])
            run.own_seconds, run.f1 = float(run.usage.output.split()[-1]), _f1(out, data)
        return self.runs[title]

    def timed(
        self,
        title: str,
        command: Sequence[object],
        out: Path | None = None,
        once: bool = False,
        environment: Mapping[str, str] | None = None,
        watched: Sequence[Path] = (),
    ) -> Run:
        """The repeat with the median wall time. `out` is removed before each, or it would be found finished."""
        print(f"Running {title}", file=sys.stderr, flush=True)
        usages = []
        for _ in range(1 if once else self.repeats):
            if out and out.is_dir():
                shutil.rmtree(out)
            elif out:
                out.unlink(missing_ok=True)
            usages.append(measure(command, environment, watched))
            print(f"  {usages[-1].wall:.1f} s", file=sys.stderr, flush=True)
        self.runs[title] = Run(title, sorted(usages)[len(usages) // 2])
        return self.runs[title]


def _f1(assignments: Path, data: Data) -> float | None:
    if data.gold is None:
        return None
    predicted, gold = (pq.read_table(path, columns=IDS) for path in (assignments, data.gold))
    return evaluate_labels(predicted, gold, "complete")["b3_f1"]
