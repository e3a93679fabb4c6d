"""Errors whose message is meant for the user."""


class ParcError(Exception):
    """A failure with a known cause. The message names it, and is shown without a traceback."""


class InputError(ParcError, ValueError):
    """A file, setting or argument that cannot be used."""
