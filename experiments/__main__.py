"""Run the experiments of the two papers. Each prints its table, and redraws it in experiments/README.md.

python -m experiments accuracy sweep    # some
python -m experiments all
python -m experiments default           # only what depends on the default model; other rows are kept
"""

import argparse
import logging
from pathlib import Path

from experiments import accuracy, hard, hierarchy, levels, mixing, sizes, sweep, traces, weights, wikilinks
from experiments.study import Study

EXPERIMENTS = {
    module.__name__.rpartition(".")[2]: module
    for module in (accuracy, weights, traces, sweep, sizes, hierarchy, wikilinks, hard, levels, mixing)
}
WITH_DEFAULT = ("accuracy", "hierarchy", "wikilinks", "hard", "mixing")


def main(arguments: list[str] | None = None) -> None:
    listed = "\n".join(f"  {name:<10} {module.__doc__.splitlines()[0]}" for name, module in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        "python -m experiments", description=__doc__, epilog=listed, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="+", choices=[*EXPERIMENTS, "all", "default"], metavar="NAME")
    add("--corpora", type=Path, default=Path("../shared/corpora"), help="the folder of john-smith and wikilinks")
    add("--tools", type=Path, default=Path("../shared/tools"), help="the folder of the rivals")
    add("--out", type=Path, default=Path(__file__).parent.parent, help="the folder that holds experiments/")
    add("--seeds", type=int, default=3, help="how many, two at least (default: 3)")
    add("--retrain", action="store_true", help="in `accuracy`, train with every seed and not only with the first")
    add("--given-name", default="Robert", help="of the people drawn from wikilinks (default: Robert)")
    add("--sample", type=int, default=1000, help="mentions in the sample of wikilinks' entities (default: 1000)")
    add("--training", type=int, default=15000, help="mentions of wikilinks to train on (default: 15000)")
    add("--points", type=int, default=8, help="on each curve (default: 8)")
    add("--config", help="settings to lay over every system's")
    options = vars(parser.parse_args(arguments))
    names = options.pop("names")
    if missing := [name for name in ("john-smith", "wikilinks") if not (options["corpora"] / name).is_dir()]:
        parser.error(f"{options['corpora'] / missing[0]}: no such folder. Give --corpora the folder that holds it.")
    if min(options["seeds"], options["points"]) < 2:
        parser.error("A spread needs two --seeds, and a curve two --points.")
    study = Study(**options, default_only="default" in names)
    for name in WITH_DEFAULT if study.default_only else EXPERIMENTS if "all" in names else names:
        EXPERIMENTS[name].run(study)


if __name__ == "__main__":
    logging.getLogger("coref_spark").setLevel(logging.ERROR)
    main()
