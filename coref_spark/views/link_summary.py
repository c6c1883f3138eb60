"""What a run of two tables lined up, and how much it linked."""

from coref_spark.columns.sides import SIDES
from coref_spark.linking.linkage import Linkage
from coref_spark.store import RunFolder
from coref_spark.wording import counted, printable


def link_counts(run: RunFolder) -> list[str]:
    if "links" not in (counts := run.manifest["counts"]):
        return []
    left, right = (
        f"{counts[f'{side}_linked']:,} of {counted(counts[f'{side}_rows'], f'{side} row')}" for side in SIDES
    )
    return [f"{counted(counts['links'], 'link joins', 'links join')} {left} to {right}."]


def lined_up(run: RunFolder) -> list[str]:
    if (linkage := Linkage.of(run.manifest)) is None:
        return []
    rows = [("Left", "Right", "Lined up by"), *linkage.lined_up()]
    widths = [max(len(row[side]) for row in rows) for side in (0, 1)]
    lines = ["", *(f"{left:<{widths[0]}}  {right:<{widths[1]}}  {reason}" for left, right, reason in rows)]
    lines += [f"Only on the {side}: {', '.join(linkage.alone(side))}." for side in SIDES if linkage.alone(side)]
    if linkage.prefixed:
        lines.append("The tables share ids, so each mention_id of the run starts with left: or right:.")
    return list(map(printable, lines))
