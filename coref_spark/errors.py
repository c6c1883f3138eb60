"""The errors that a user can cure."""


class CorefError(Exception):
    """A failure with a known cause, such as a full disk. The command prints it and exits with 1."""


class InputError(CorefError, ValueError):
    """Bad input or usage. The message names the place, the cause and the cure; the command exits with 2."""
