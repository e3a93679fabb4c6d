"""CPU time of one brush dab on 512×512 cells, in the window and with a route across them.

Run with a display, or as `xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/editing.py`.

A dab runs from the mouse's move until the new mesh and its shadows are with OpenGL. Painting the
map and drawing the 3D frame are listed apart: without a graphics card the frame is the slow part.
"""

import time
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from studio.window import Window

DABS = 60
BRUSHES = ("raise", 3), ("lower", 3), ("smooth", 9), ("flatten", 16), ("raise", 32), ("raise", 64)


def dab_seconds(window: "Window", first: int) -> np.ndarray:
    """(dabs, 2): each dab and its map, on a diagonal through the corners of the mesh's chunks."""
    from studio.viewport.tool import Pointer

    viewport, terrain, seconds = window.viewport, window.session.project.terrain, []
    for step in range(DABS):
        cell = first + step, first + step
        pixel = viewport.camera.project([*terrain.centre_of(cell), terrain.heights[cell]])
        began = time.thread_time()
        (viewport.point if step else viewport.begin_drag)(Pointer(viewport.camera, tuple(pixel)))
        window._show_view()
        viewport._canvas.set_current()
        viewport._scene._blocks.set_terrain(viewport.stage.terrain)
        viewport._canvas.context.flush_commands()
        meshed = time.thread_time()
        window.terrain.map.grab()
        seconds.append((meshed - began, time.thread_time() - meshed))
    viewport.let_go()
    assert window.session.project.terrain is not terrain
    return np.array(seconds)


def main() -> None:
    from planning import imported_hills
    from window import run_until

    from studio.app import make_application, open_window
    from studio.document.project import Project, as_new_terrain
    from studio.viewport.opengl import probe_graphics

    make_application()
    window = open_window()
    session, viewport, tools = window.session, window.viewport, window.terrain.tools
    session.document.start(
        Project(as_new_terrain(imported_hills(0.1))).changed(waypoints=((1, 1), (50, 50)))
    )
    run_until(lambda: session.planning.route and session.engine.state == "ready")
    print(f"{probe_graphics().renderer}\n{'':24}{'median':>10}{'95%':>10}{'worst':>10}{'map':>10}")
    for view, distance in (("All in view", viewport.camera.distance), ("From 20 m", 20)):
        for number, (kind, size) in enumerate(BRUSHES):
            first = 40 + 70 * number
            if distance == 20:
                viewport.look_at(
                    np.array([*session.project.terrain.centre_of([first + 30] * 2), 2])
                )
            viewport.camera.distance = distance
            window.grab()  # as the user would have seen it, before pressing the button
            tools.choose(kind)
            step = 5 if kind == "lower" else 0.3  # below the lowest cell, which moves the base
            tools.brush.brush = tools.brush.brush.changed(size=size, step=step)
            dabs, maps = dab_seconds(window, first).T
            figures = *np.percentile(dabs, [50, 95, 100]), np.median(maps)
            print(f"{f'{kind}, {size} cells':24}" + "".join(f"{1e3 * f:7.1f} ms" for f in figures))
            session.document.undo_stack.undo()
            window._show_view()
        viewport.widget.grabFramebuffer()
        began = time.process_time()
        viewport.widget.grabFramebuffer()
        print(
            f"{view}: the dabs above, and a frame in {1e3 * (time.process_time() - began):.0f} ms"
        )
    session.close()


if __name__ == "__main__":
    main()
