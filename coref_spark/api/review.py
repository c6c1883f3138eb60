"""The function that reviews a run."""

from coref_spark.api.arguments import Frame, Path, path_of, whole_number
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.views.review import Judge, ask, check_sheet, verdicts, write_sheet


def review(
    run: Run[Frame] | Path,
    *,
    judge: Judge | None = None,
    count: int = 50,
    out: Path | None = None,
    overwrite: bool = False,
) -> Frame:
    """The pairs whose answers are worth most, as `constraints` for `update`.

    `judge(left, right)` gets two rows as dicts, and returns True, False or None. Without one, `relation` is empty.
    With `out`, the table is written there too, and keeps the answers so far if the judge fails.
    """
    if judge is not None and not callable(judge):
        raise InputError(f"judge is of type {type(judge).__name__}. Give a function of two rows.")
    found, file = run_of(run), None if out is None else path_of(out, "out")
    if file:
        check_sheet(found._stored(), file)
    pairs = ask(found._stored(), whole_number(count, "count"))
    if file:
        write_sheet(pairs.sheet([]), file, overwrite)
    relations: list[str | None] = []
    try:
        relations.extend(verdicts(pairs, judge) if judge else ())
    finally:
        if file and relations:
            write_sheet(pairs.sheet(relations), file, overwrite=True)
    return found._frames.from_table(pairs.sheet(relations))
