"""Wayland, and what is said where the window cannot open."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's displays")

DRAWS_AND_FLOATS = """
import sys
from PySide6.QtTest import QTest
from studio.app import make_application, open_window
from studio.engine.client import Engine

Engine.start = lambda _, child: child.process.kill()  # it plays no part, and takes seconds
app, window = make_application(), open_window()
assert QTest.qWaitForWindowExposed(window, 100_000)
panel = next(iter(window.terrain.panels))
docked = panel.geometry()
panel.float_action.trigger()
assert QTest.qWaitForWindowExposed(panel, 100_000)
panel.float_action.trigger()
while (panel.x(), panel.y()) != (docked.x(), docked.y()):
    QTest.qWait(50)
colours = len(set(bytes(window.viewport.widget.grabFramebuffer().constBits())))
print(app.platformName(), colours > 100, "OpenGL" in sys.modules)
window.session.close()
"""


def launch(*arguments, **variables):
    displays = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    kept = {name: value for name, value in os.environ.items() if name not in displays}
    command = [sys.executable, *(arguments or [Path(__file__).parents[2] / "main.py"])]
    return subprocess.run(
        command, env=kept | variables, capture_output=True, text=True, timeout=200
    )


@pytest.mark.skipif(not shutil.which("weston"), reason="needs the compositor weston")
def test_the_window_draws_on_wayland_and_never_imports_pyopengl():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        place = {"XDG_RUNTIME_DIR": folder}
        command = ["weston", "--backend=headless-backend.so", "--use-pixman", "--socket=test"]
        with subprocess.Popen(command, env=os.environ | place) as compositor:
            try:
                while compositor.poll() is None and not Path(folder, "test").exists():
                    time.sleep(0.05)
                said = launch("-c", DRAWS_AND_FLOATS, WAYLAND_DISPLAY="test", **place)
            finally:
                compositor.terminate()
    assert said.stdout.split() == ["wayland", "True", "False"], said.stderr


@pytest.mark.parametrize(
    ("platform", "advice"),
    [("", "no display"), ("xcb", "apt install libgl1"), ("minimal", "needs OpenGL 2.1")],
)
def test_a_window_that_cannot_open_says_what_is_missing(platform, advice):
    said = launch(QT_QPA_PLATFORM=platform)
    assert said.returncode == 1 and advice in said.stderr and "Traceback" not in said.stderr
