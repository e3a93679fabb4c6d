"""The built wheel does the main job outside the checkout, and then a round of the soak."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHIPPED = {
    "parc_lib": "parc_lib",
    "studio": "studio",
    "resources": "parc_lib/_shipped/resources",
    "presets": "parc_lib/_shipped/presets",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    builders = pytest.importorskip("hatchling.builders.wheel")
    folder = tmp_path_factory.mktemp("installed é")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_has_every_source_and_shipped_file(installed):
    for ours, theirs in SHIPPED.items():
        files = [file.relative_to(ROOT / ours) for file in (ROOT / ours).rglob("*.*")]
        wanted = [file for file in files if "__pycache__" not in file.parts]
        assert wanted and [one for one in wanted if not (installed / theirs / one).exists()] == []


@pytest.mark.timeout(900)
def test_the_wheel_does_the_main_job_and_a_round_of_the_soak(qapp, installed, tmp_path):
    # With the sources' dates, numba's cache holds for the copy too, which saves compiling it all.
    shutil.copytree(ROOT / "parc_lib", installed / "parc_lib", dirs_exist_ok=True)
    paths = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    soak = [ROOT / "benchmarks" / "soak.py", "--minutes=0", "--rounds=1", "--share=99"]
    said = subprocess.run(
        [sys.executable, "-S", *soak, "--candidates=2"],  # -S hides the editable install
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert said.returncode == 0, said.stderr
    assert "Main job" in said.stdout and said.stdout.splitlines()[-1].split()[0] == "1"
