import os
import subprocess
import sys

from parc_lib.storage.children import module_command
from parc_lib.tracker.warm_up import compile_tracker, is_tracker_compiled
from studio.engine import compiling


def test_a_full_cache_is_recognised_and_starts_no_process(monkeypatch):
    compile_tracker()
    monkeypatch.setattr(subprocess, "Popen", None)
    assert is_tracker_compiled()
    compiling.compile_tracker_apart()


def test_an_empty_cache_is_recognised(tmp_path):
    check = "from parc_lib.tracker.warm_up import *; print(is_tracker_compiled())"
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", check], env=empty).strip() == b"False"


def test_the_compiler_ends_with_the_engine(tmp_path):
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(module_command(compiling.__name__), input=b"", env=empty, check=True)
    assert not list(tmp_path.rglob("*.nbi"))
