"""The scene's colours, which panels repeat so that a lane or a row matches what it names."""

import numpy as np

BACKGROUND = "#17191e"
PATH = "#58a9ff"
JUMP = "#ffd45e"
START = "#5fd38d"
GOAL = "#ff6b81"
CURSOR = "#8cc4ff"
HIGHLIGHT = "#ffffff"
SIDES = {"left": "#2fd0c0", "right": "#ff9a3d", "middle": "#f1efe9"}
GHOSTS = ("#c79bff", "#ffe27a", "#ff8fc7", "#9be37d", "#7fd6ff", "#ffb199")
PINNED = "#ff4fa8"
CONTACT = "#ffffff"
FORCE = "#ff5c6c"
CENTRE = "#ffe14d"
FLIGHT = "#6fe0ff"
OFF_BALANCE = "#b98cff"
REACHED = "#4fc487"
OUT_OF_REACH = "#e0566a"
HELD = "#ff4fa8"
CAPPED = "#ffd45e"
SENSED = "#c79bff"
CROWD = "#b9d4f5"
TARGET = "#3fe05a"
MOVEMENT = "#ff3b3b"
FACING = "#2f62ff"
PUSH = "#ffe600"
APRON = "#2d323c"


def rgba(colour: str, alpha: float = 1.0) -> np.ndarray:
    """A "#rrggbb" colour as four numbers from 0 to 1."""
    return np.array([*(byte / 255 for byte in bytes.fromhex(colour[1:])), alpha], np.float32)
