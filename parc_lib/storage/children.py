"""Start one of our modules as a program, with the same code as this process has."""

import os
import subprocess
import sys
from pathlib import Path

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Windows would open a console


def module_command(module: str) -> list[str]:
    """Nothing in the working folder can stand in for a module."""
    return [sys.executable, "-P", "-m", module]


def child_environment() -> dict[str, str]:
    paths = os.environ.get("PYTHONPATH"), str(Path(__file__).resolve().parents[2])
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),  # a checkout need not be installed
        "PYTHONFAULTHANDLER": "1",  # so that even a segmentation fault leaves its cause
        "PYTHONIOENCODING": "utf-8",
    }
