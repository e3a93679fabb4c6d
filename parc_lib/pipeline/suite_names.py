"""The names of the suites of courses. Importing this needs no numba."""

from typing import Literal, get_args

Suite = Literal["paths", "boxes", "skills", "straight", "beyond"]
SUITES: tuple[Suite, ...] = get_args(Suite)
