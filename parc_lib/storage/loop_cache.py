"""What numba has compiled before."""

from pathlib import Path
from typing import Any


def is_cached(loop: Any) -> bool:
    source = Path(loop.py_func.__code__.co_filename)
    indices = Path(loop.stats.cache_path).glob(f"{source.stem}.{loop.__name__}-*.nbi")
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indices)
