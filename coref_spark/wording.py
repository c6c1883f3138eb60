"""Counts in messages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 mention`, `1,200 mentions`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
