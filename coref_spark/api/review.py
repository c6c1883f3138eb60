"""The function that reviews a run."""

from coref_spark.api.arguments import Frame, Path, optional_path, whole_number
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.views.review import Judge, add_answers, fill_sheet


def review(
    run: Run[Frame] | Path,
    *,
    judge: Judge | None = None,
    count: int = 50,
    out: Path | None = None,
    answers: Path | None = None,
    overwrite: bool = False,
) -> Frame:
    """The pairs whose answers are worth most, as `constraints` for `update`.

    `judge(left, right)` gets two rows as dicts, which also print well. It returns True, False or None, or raises
    StopIteration. Without one, `relation` is empty. With `out`, the table is written there too. With `answers`, each
    answer is added to that file at once, its pairs are not asked again, and all its rows are returned.
    """
    if judge is not None and not callable(judge):
        raise InputError(f"judge is of type {type(judge).__name__}. Give a function of two rows.")
    found, count, out = run_of(run), whole_number(count, "count"), optional_path(out, "out")
    if (file := optional_path(answers, "answers")) is None:
        return found._frames.from_table(fill_sheet(found._stored(), count, judge, out, overwrite))
    if judge is None or out:
        raise InputError("answers keeps what a judge says, in place of out. Give a judge, and no out.")
    return found._frames.from_table(add_answers(found._stored(), count, judge, file))
