"""What an operator sets, in one Airflow variable."""

import re
from dataclasses import dataclass, fields
from typing import Self

from coref_nightly.home import RefusedError

VARIABLE = "coref_spark_nightly"


@dataclass(frozen=True)
class Options:
    home: str
    keep: int = 7
    most_ids_changed: float = 0.02
    most_score_drop: float = 0.01

    @classmethod
    def of(cls, given: object) -> Self:
        home = given.get("home") if isinstance(given, dict) else None
        if not isinstance(given, dict) or not isinstance(home, str) or not (home.startswith("/") or "://" in home):
            raise _refusal('it must give an absolute path or a URI, as in {"home": "/data/entities"}')
        if re.match(r"(?!hdfs|viewfs)\w+://[^/]*:.*@|.*[?&]sig=", home):
            raise _refusal("home holds a secret, which Airflow and Spark would log. Give it in the environment")
        names = [field.name for field in fields(cls)]
        if unknown := sorted(given.keys() - set(names)):
            raise _refusal(f'"{unknown[0]}" is not an option. They are: {", ".join(names)}')
        options = cls(**given)
        if type(options.keep) is not int or options.keep < 1:
            raise _refusal(f"keep is {options.keep!r}. Give a whole number, 1 at least")
        for name in ("most_ids_changed", "most_score_drop"):
            if type(limit := getattr(options, name)) not in (int, float) or not 0 <= limit <= 1:
                raise _refusal(f"{name} is {limit!r}. Give a number from 0 to 1")
        return options


def _refusal(fault: str) -> RefusedError:
    return RefusedError(f"The Airflow variable {VARIABLE}: {fault}.")
