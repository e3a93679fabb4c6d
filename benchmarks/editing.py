"""CPU time of one brush dab on 512×512 cells, in the window and with a route across them.

Run with a display, or as `xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/editing.py`.

A dab runs from the mouse's move until the new mesh is with OpenGL and the map is painted. Drawing
the 3D frame is listed apart: without a graphics card it takes far longer than the dab.
"""

import time
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from studio.window import Window

DABS = 60
BRUSHES = ("raise", 3), ("lower", 3), ("smooth", 9), ("flatten", 16), ("raise", 32), ("raise", 64)


def dab_seconds(window: "Window", first: int) -> list[float]:
    """Along a diagonal, which crosses the corners where four chunks of the mesh meet."""
    from studio.viewport.tool import Pointer

    viewport, terrain, seconds = window.viewport, window.session.project.terrain, []
    for step in range(DABS):
        cell = first + step, first + step
        pixel = viewport.camera.project([*terrain.centre_of(cell), terrain.heights[cell]])
        began = time.thread_time()
        (viewport.point if step else viewport.begin_drag)(Pointer(viewport.camera, tuple(pixel)))
        window._show_view()
        viewport._canvas.set_current()
        viewport._scene.prepare(viewport.stage)
        viewport._canvas.context.flush_commands()
        window.terrain.map.grab()
        seconds.append(time.thread_time() - began)
    viewport.let_go()
    assert window.session.project.terrain is not terrain
    return seconds


def main() -> None:
    from planning import imported_hills
    from window import run_until

    from studio.app import make_application, open_window
    from studio.document.project import Project, as_new_terrain
    from studio.viewport.opengl import probe_graphics

    make_application()
    window = open_window()
    session, viewport, tools = window.session, window.viewport, window.terrain.tools
    session.document.start(Project(as_new_terrain(imported_hills(0.1)), ((1, 1), (50, 50))))
    run_until(lambda: session.planning.route and session.engine.state == "ready")
    print(f"{probe_graphics().renderer}\n{'':24}{'median':>10}{'worst':>10}")
    for number, (kind, size) in enumerate(BRUSHES):
        tools.choose(kind)
        tools.brush.brush = tools.brush.brush.changed(size=size, step=5 if kind == "lower" else 0.3)
        milliseconds = 1000 * np.array(dab_seconds(window, 40 + 70 * number))
        name = f"{kind}, {size} cells"
        print(f"{name:24}{np.median(milliseconds):7.1f} ms{milliseconds.max():7.1f} ms")
    for name, distance in (("frame, all in view", viewport.camera.distance), ("frame, 15 m", 15)):
        viewport.camera.distance, began = distance, time.process_time()
        viewport.widget.grabFramebuffer()
        print(f"{name:24}{1000 * (time.process_time() - began):7.1f} ms")
    session.close()


if __name__ == "__main__":
    main()
