"""What `make` would install. A script that notes its arguments takes the place of pip."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of torch")
ROOT = Path(__file__).parents[1]
PYTHON = """#!/bin/sh
case "$*" in
    *" list "*) echo "{installed}" ;;
    *) echo "$*" >> calls; case "$*" in *"{works}"*) ;; *) exit 1 ;; esac ;;
esac
"""


@pytest.mark.parametrize(
    ("installed", "works", "tries", "gives_up"),
    [
        ("", "install", 1, False),
        ("", "download.pytorch.org/whl/cpu", 2, False),
        ("", "nowhere", 2, True),
        ("torch==1.0+cpu", "install", 1, False),
        ("torch==9.9+cpu", "install", 0, False),
        ("torch==1.0", "install", 0, False),
    ],
)
def test_torchs_cpu_build_is_sought_first(tmp_path, installed, works, tries, gives_up):
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(PYTHON.format(installed=installed, works=works))
    python.chmod(0o755)
    (tmp_path / "constraints.txt").write_text("torch==9.9\n")
    (calls := tmp_path / "calls").touch()
    command = ["sh", ROOT / "scripts/cpu-torch.sh"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert calls.read_text().count("torch==9.9+cpu") == tries and ("CUDA" in said) == gives_up


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_run_installs_the_cpu_build_and_no_extra():
    command = ["make", "--dry-run", "--always-make", "run"]
    steps = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert steps.index("cpu-torch.sh") < steps.index("pip install") and ".[" not in steps
