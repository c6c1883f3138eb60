"""Which columns stand for the name in a table that has none."""

from collections.abc import Mapping, Sequence

from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.person import ROLE
from coref_spark.columns.samples import HALF, Sample

VALID_SHARE, LONGEST_NAME, VARIED = 0.7, 20, 0.02
_OTHER_NAME = r"maiden|birth|geburtsname|nick ?name|preferred|previous|former|old|alias|rufname"
_NAME = r"\w*name|nom|nombre|nome|naam|label|title|titel|entity|mention|term|bezeichnung"


def name_parts(samples: Mapping[str, Sample], kinds: Mapping[str, str]) -> tuple[str, ...]:
    """The best source that is filled about as well as any. An author or a contact comes after a title or a firm."""

    def of_kind(*wanted: str) -> list[Sample]:
        return [sample for name, sample in samples.items() if kinds[name] in wanted]

    people = of_kind("person")
    worded = [sample for sample in of_kind("text", "category", "list", "address") if _could_be_names(sample)]
    sources = [
        _best([sample for sample in people if not sample.hints(ROLE)]),
        _both_parts(of_kind("given_name"), of_kind("family_name"), of_kind("category"), roles=False),
        _best(of_kind("payee")),
        _best([sample for sample in [*of_kind("organisation", "title"), *worded] if _is_headed_as_name(sample)]),
        _best([sample for sample in of_kind("organisation", "title") if sample.variety >= VARIED]),
        _best(people),
        _both_parts(of_kind("given_name"), of_kind("family_name"), of_kind("category"), roles=True),
        _best(of_kind("family_name", "given_name")),
        _best(worded),
    ]
    filled = [max((sample.filled for sample in source), default=0) for source in sources]
    best = next(source for source, rows in zip(sources, filled, strict=True) if rows >= HALF * max(filled))
    return tuple(sample.header for sample in best)


def missing_half(name: Sample, samples: Mapping[str, Sample], kinds: Mapping[str, str]) -> str | None:
    """The kind of `name` if it is only part of one, as it is beside `Vorname` or `surname`."""
    own = {kinds[header] for header, sample in samples.items() if not sample.hints(f"{ROLE}|{_OTHER_NAME}|middle")}
    lacking = {"given_name", "family_name"} - own
    return lacking.pop() if len(lacking) == 1 and name.share(r"^\S+$") >= VALID_SHARE else None


def _both_parts(given: list[Sample], family: list[Sample], others: list[Sample], roles: bool) -> list[Sample]:
    given, family = (
        sorted(
            (sample for sample in side if not sample.hints(_OTHER_NAME) and sample.hints(ROLE) == roles),
            key=lambda sample: (sample.hints("middle|m ?name"), -sample.filled),
        )
        for side in (given, family)
    )
    return [*given, *family, *(sample for sample in others if sample.hints("suffix"))] if given and family else []


def _best(samples: Sequence[Sample]) -> list[Sample]:
    """The column that tells the most rows apart, in a list that is empty if there is none."""
    return sorted(samples, key=lambda sample: -sample.filled * sample.variety)[:1]


def _is_headed_as_name(sample: Sample) -> bool:
    return sample.hints(_NAME) and sample.variety >= VARIED and not sample.hints("file|user|street|city|job")


def _could_be_names(sample: Sample) -> bool:
    worded = sample.share(r"\pL\pL") >= HALF and sample.share(URL) < HALF and sample.share(r"^\[") < HALF
    return worded and sample.word_count <= LONGEST_NAME and sample.variety >= VARIED
