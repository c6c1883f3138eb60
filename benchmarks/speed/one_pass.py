"""One pass of training, without the tuning that would follow it. Prints its seconds.

    python -m benchmarks.speed.one_pass INPUT --master URL --config FILE

The pass is all that follows reading: the counts, the leaves, the workers' search for ranked pairs, and the gradient
rounds over them.
"""

import argparse
import time
from dataclasses import replace

from coref_spark.columns.mentions import read_mentions
from coref_spark.engines import open_engine
from coref_spark.learning.passes import fit_weights
from coref_spark.learning.training_set import training_set_of
from coref_spark.settings.loading import load_settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("input", "--master", "--config"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    settings = load_settings(arguments.config)
    settings = replace(settings, train=replace(settings.train, passes=1))
    with open_engine(arguments.master, settings) as engine:
        mentions = read_mentions(engine, arguments.input, settings.input, labels=True)
        started = time.perf_counter()
        fit_weights(engine, training_set_of(engine, mentions, settings, "partial", 0), left_out=[])
        print(time.perf_counter() - started)


if __name__ == "__main__":
    main()
