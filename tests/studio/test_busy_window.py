"""A window that is too busy to look at the mouse still gets the whole of a drag."""

import ctypes
import ctypes.util
import os
from contextlib import contextmanager

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


@contextmanager
def real_mouse(user):
    """Through the X server, whose queue Qt thins. `QTest` goes round that."""
    is_private = "xvfb-run" in os.environ.get("XAUTHORITY", "")  # never a person's own mouse
    name = ctypes.util.find_library("Xtst")
    if not (is_private and name and QApplication.platformName() == "xcb"):
        pytest.skip("needs xvfb-run and libXtst")
    x = ctypes.CDLL(name)
    x.XOpenDisplay.restype = ctypes.c_void_p
    display, now = ctypes.c_void_p(x.XOpenDisplay(None)), ctypes.c_ulong(0)

    def send(*steps):
        """Cells to move to, and whether the button is down. The window sees none until the end."""
        for step in steps:
            if isinstance(step, bool):
                x.XTestFakeButtonEvent(display, 1, step, now)
            else:
                place = user.canvas.mapToGlobal(user.pixel_of(step))
                x.XTestFakeMotionEvent(display, -1, place.x(), place.y(), now)
        x.XSync(display, 0)
        QApplication.sync()

    try:
        yield send
    finally:
        x.XTestFakeMotionEvent(display, -1, 9999, 9999, now)
        x.XCloseDisplay(display)
        QApplication.sync()


def test_a_stroke_made_during_a_stall_keeps_its_corners(user):
    stack, corners = user.session.document.undo_stack, [(8, 8), (22, 8), (22, 22), (8, 22)]
    user.look()
    with real_mouse(user) as send:
        send((15, 15))
        send(corners[0], True, *corners[1:], False, (15, 15))
        user.wait_until(stack.count)
    heights = user.session.project.terrain.heights
    raised = [bool(heights[cell]) for cell in (*corners, (15, 8), (22, 15), (15, 22), (8, 15))]
    assert raised == [True] * 7 + [False] and np.count_nonzero(heights[12:19, 12:19]) == 0


def test_moves_that_waited_are_thinned_but_all_come_before_the_release(user, monkeypatch):
    seen, viewport = [], user.window.viewport
    monkeypatch.setattr(viewport, "_move", lambda place: seen.append(place.toTuple()))
    monkeypatch.setattr(viewport, "_release", lambda *_: seen.append("release"))
    monkeypatch.setattr(viewport, "_press", lambda *_: None)
    there_and_back = [*range(101, 300), *range(300, 99, -1)]
    QTest.mousePress(user.canvas, Qt.MouseButton.LeftButton, pos=QPoint(100, 50))
    for x in there_and_back:
        QTest.mouseMove(user.canvas, QPoint(x, 50))
    QTest.mouseRelease(user.canvas, Qt.MouseButton.LeftButton, pos=QPoint(100, 50))
    assert seen == [(101, 50), (300, 50), (100, 50), "release"]
