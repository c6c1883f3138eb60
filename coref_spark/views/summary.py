"""A finished run in a few lines."""

from typing import Any

from coref_spark.columns.sides import SIDES
from coref_spark.identity.ids import EVENTS
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.uris import shown
from coref_spark.views.scanning import LARGEST, first
from coref_spark.wording import clipped, counted, html_summary, printable

SHOWN, WIDTH = 12, 100
_HEADERS = ("Mentions", "Entity", "Also written")


def summarise(stored: StoredRun, folder: str) -> str:
    lines, linkage = headlines(stored.run.manifest, folder), Linkage.of(stored.run.manifest)
    lines += ["", *_lined_up(linkage)] if linkage else []
    if rows := _largest(stored):
        table = (f"{size:>8}  {name:<30}  {aliases}".rstrip() for size, name, aliases in [_HEADERS, *rows])
        lines += ["", *(clipped(line, WIDTH) for line in table)]
    return "\n".join(map(printable, lines))


def summarise_as_html(stored: StoredRun, folder: str) -> str:
    return html_summary(headlines(stored.run.manifest, folder), _HEADERS, _largest(stored))


def headlines(manifest: dict[str, Any], folder: str) -> list[str]:
    """What the run holds, and what changed since the run that it took its ids from."""
    counts = manifest["counts"]
    held = counted(counts["mentions"], "mention is", "mentions are"), counted(counts["entities"], "entity", "entities")
    lines = [f"{' '.join(held)}. The run is in {shown(folder)}."]
    if "links" in counts:
        sides = (f"{counts[f'{side}_linked']:,} of {counted(counts[f'{side}_rows'], f'{side} row')}" for side in SIDES)
        lines.append(f"{counted(counts['links'], 'link joins', 'links join')} {' to '.join(sides)}.")
    if mentions := manifest.get("update"):
        lines.append("Mentions: {added:,} added, {replaced:,} replaced, {removed:,} removed.".format_map(mentions))
    if entities := manifest.get("changes"):
        lines.append("Entities: " + ", ".join(f"{entities[event]:,} {event}" for event in EVENTS) + ".")
        lines.append(f"Earlier mentions with another entity id: {entities['reassigned_mentions']:,}.")
    return lines


def _largest(stored: StoredRun) -> list[tuple[str, str, str]]:
    entities = first(stored.table("entities"), SHOWN, *LARGEST).to_pylist()
    rows = [(f"{one['size']:,}", one["name"] or "(no name)", "; ".join(one["aliases"])) for one in entities]
    more = stored.run.manifest["counts"]["entities"] - len(rows)
    return [*rows, ("", f"and {more:,} more", "")] if more else rows


def _lined_up(linkage: Linkage) -> list[str]:
    rows = [("Left", "Right", "Lined up by"), *linkage.lined_up()]
    widths = [max(len(row[side]) for row in rows) for side in (0, 1)]
    lines = [f"{left:<{widths[0]}}  {right:<{widths[1]}}  {reason}" for left, right, reason in rows]
    lines += [f"Only on the {side}: {', '.join(linkage.alone(side))}." for side in SIDES if linkage.alone(side)]
    if linkage.prefixed:
        lines.append("The tables share ids, so each mention_id of the run starts with left: or right:.")
    return lines
