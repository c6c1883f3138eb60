"""The check that stands between a run and its publication."""

import logging

from coref_nightly.home import Home, RefusedError
from coref_nightly.options import Options
from coref_nightly.runs import Record, measured, pointer

log = logging.getLogger(__name__)


def check(home: Home, name: str, options: Options) -> None:
    (plan, measures), rolled_back = measured(home, name), pointer(home)["rolled_back"]
    log.info("Measures of %s: %s", name, measures)
    found = faults(measures, options)
    if rolled_back and rolled_back.items() <= plan["taken"].items():
        found.append(f"it takes all the batches that were rolled back, unchanged ({', '.join(rolled_back)})")
    if found:
        raise RefusedError(
            f"The run {name} is not published: {'; '.join(found)}. Mend the inbox and trigger the DAG again, "
            f'or publish the run as it is by triggering with {{"override": "{name}"}}.'
        )


def faults(measures: Record, options: Options) -> list[str]:
    found = []
    changed, earlier, sample = measures["reassigned_mentions"], measures["earlier_mentions"], measures["sample"]
    if changed and changed / earlier > options.most_ids_changed:
        found.append(
            f"{changed:,} of {earlier:,} earlier mentions have another entity id ({changed / earlier:.2%}), "
            f"and most_ids_changed is {options.most_ids_changed}"
        )
    if sample is None:
        log.info("No score is checked: that needs a labelled sample, and a published run to compare with.")
    elif not sample["mentions"]:
        found.append("no mention of the labelled sample is in both this run and the published one")
    elif round(sample["before"] - sample["after"], 9) > options.most_score_drop:
        found.append(
            f"B³ F1 on {sample['mentions']:,} labelled mentions falls from {sample['before']:.4f} to "
            f"{sample['after']:.4f}, and most_score_drop is {options.most_score_drop}"
        )
    return found
