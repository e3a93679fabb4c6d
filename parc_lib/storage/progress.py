"""How a long preparation tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # the share done, and a note
