"""What kind of evidence each column holds, judged from a sample of its cells."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.kinds import KINDS, family_name, identifier, ignored
from coref_spark.columns.samples import Sample, unshared
from coref_spark.engines.dataset import Dataset
from coref_spark.settings.input import InputSettings

_JUDGES = 2
"""Threads. About half of their work is in Arrow, which does not hold Python's lock."""


class Verdict(NamedTuple):
    kind: str
    reason: str = ""
    """Why the column has this kind, if that is not obvious."""


def judge(sample: Sample) -> Verdict:
    kind = next(kind.name for kind in KINDS.values() if kind.recognises and kind.recognises(sample))
    return Verdict(kind, ignored.reason(sample) if kind == "ignored" else "")


def recognise(rows: Dataset, samples: Mapping[str, Sample], settings: InputSettings) -> dict[str, Verdict]:
    """Judge each column by itself, and then correct that by what the other columns or all the rows show."""
    with ThreadPoolExecutor(_JUDGES) as judges:
        verdicts = dict(zip(samples, judges.map(judge, samples.values()), strict=True))

    def of_kind(kind: str) -> list[Sample]:
        return [samples[name] for name, verdict in verdicts.items() if verdict.kind == kind]

    if "page" in verdicts and all(verdicts.get(name, Verdict("")).kind == "ignored" for name in ("start", "end")):
        verdicts["page"] = Verdict("ignored", "a place in the document")
    codes = [sample for sample in of_kind("identifier") if not sample.hints(identifier.OF_AN_ENTITY)]
    for name in unshared(rows, codes, partial(evidence, column=Column("", "identifier"), settings=settings)):
        verdicts[name] = Verdict("ignored", "identifiers that no two rows share")
    if of_kind("given_name") and not of_kind("family_name") and "name" not in rows.schema.names:
        likeliest = max(of_kind("category"), key=family_name.likeness, default=None)
        if likeliest and family_name.likeness(likeliest):
            verdicts[likeliest.header] = Verdict("family_name")
    return verdicts
