"""Counts and users' text in messages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 mention`, `1,200 mentions`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """With a space for each character that a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)
