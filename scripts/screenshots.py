"""Retake the manual's pictures of the window, with the shipped models.

xvfb-run -a -s "-screen 0 1366x768x24" python scripts/screenshots.py [SET...]

The sets are first-steps, workspaces, directing, drive, levels and rig, which needs PARC_TEST_DATA.
A motion is shown where it first climbs.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial import KDTree

from parc_lib.formats.glb_file import GlbFile
from parc_lib.motion.clip import Clip
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.planning.courses import load_course
from studio.app import make_application, open_window
from studio.document.project import Project
from studio.document.rig import RigSource
from studio.document.starter import course_fields
from studio.session.drive_keys import after_click
from studio.window import Window

IMAGES = Path(__file__).parents[1] / "docs" / "images"
MANNEQUIN = "rigs/quaternius/AnimationLibrary_Godot_Standard.gltf"
GHOSTS = 3
DRIVEN_FRAMES = 58


def wait_until(is_done: Callable[[], object]) -> None:
    while not is_done():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
        time.sleep(0.03)


def obstacle_frame(clip: Clip) -> int:
    """The middle of the first big climb, or failing that of the clip."""
    lag = round(clip.fps / 2)
    rises = clip.root_pos[lag:, 2] - clip.root_pos[:-lag, 2]
    if rises.max() < 0.2:
        return clip.num_frames // 2
    first = int(np.argmax(rises > 0.7 * rises.max()))
    return first + int(rises[first : first + lag].argmax()) + lag // 2


def take_picture(window: Window, name: str) -> None:
    turns = iter(range(50))  # by when a still frame is drawn again, smoothed, on any machine
    window.status.clearMessage()
    wait_until(lambda: next(turns, None) is None)
    window.screen().grabWindow(0, *window.geometry().getRect()).save(
        str(file := IMAGES / f"{name}.png")
    )
    shrink(file)


def shrink(file: Path) -> None:
    """To 256 colours, of which half go to the vivid few pixels that the greys would crowd out."""
    picture = Image.open(file).convert("RGB")
    pixels = np.asarray(picture).reshape(-1, 3)
    is_vivid = np.ptp(pixels, axis=1) > 45
    parts = Image.fromarray(pixels[None, is_vivid]), Image.fromarray(pixels[None, ~is_vivid])
    colours = np.concatenate([part.quantize(128, kmeans=2).getpalette() for part in parts])
    nearest = KDTree(colours.reshape(-1, 3)).query(pixels)[1].astype(np.uint8)
    small = Image.fromarray(nearest.reshape(picture.height, picture.width))
    small.putpalette(colours.tolist())
    small.save(file, optimize=True)


def look_from_the_side(window: Window, clip: Clip, frame: int, distance: float) -> None:
    window.session.playback.seek(frame / clip.fps)
    dx, dy, _ = (
        clip.root_pos[min(frame + 10, clip.num_frames - 1)] - clip.root_pos[max(frame - 10, 0)]
    )
    camera = window.viewport.camera
    camera.azimuth = np.arctan2(dy, dx) - np.radians(115)
    camera.elevation, camera.distance = np.radians(17), distance
    window.viewport.widget.update()


def shoot_first_steps(window: Window) -> None:
    session, flat = window.session, Project().terrain
    heights = flat.heights.copy()
    heights[16:18, 9:21] = 0.6
    session.document.start(
        Project(flat.with_heights(heights)).changed(waypoints=((2.4, 6.0), (10.4, 6.0)))
    )
    window.switch_to(window.path)
    wait_until(lambda: session.engine.state == "ready" and session.planning.route)
    take_picture(window, "first-path")

    window.switch_to(window.generate)
    session.generation.start()
    wait_until(lambda: session.generation.batch and window.workspace.view().clip)
    clip = window.workspace.view().clip
    wait_until(lambda: window.viewport.stage.poses is session.generation.batch.generated.poses)
    look_from_the_side(window, clip, obstacle_frame(clip), distance=7.5)
    take_picture(window, "first-generate")

    session.generation.accept()
    wait_until(lambda: session.refinery.job is None)
    clip = session.shelf.clip or clip
    session.simulate_selected()
    wait_until(lambda: session.inspector.recorded and window.viewport.stage.overlay)
    look_from_the_side(window, clip, obstacle_frame(clip) + 4, distance=6.0)
    take_picture(window, "first-simulate")


def shoot_driving(window: Window) -> None:
    """Recording a run across the starter course, facing a little aside."""
    driving, camera = window.session.driving, window.viewport.camera
    window.switch_to(window.drive)
    wait_until(lambda: driving.is_ready or driving.problem)
    if (feed := driving.feed) is None:
        sys.exit(driving.problem)
    driving.toggle_recording()
    driving.switch("steering")
    driving.give(after_click(driving.order, (1, 1), (0, 0)))
    for key in "C" * 20 + "DDDD":
        driving.use_key(key)
    camera.azimuth, camera.elevation, camera.distance = np.radians(-70), np.radians(24), 7.5
    wait_until(lambda: feed.position > DRIVEN_FRAMES or driving.problem)
    driving.moved.disconnect(window.drive.changed)  # holds the picture, without saying "Paused"
    window.drive.panel.readout.timer.stop()
    window.session.engine.blockSignals(True)  # or its next frame would put off the smoothing
    window.viewport.set_frugal(False)
    take_picture(window, "studio-drive")


def shoot_workspaces(window: Window) -> None:
    session, viewport, generation = window.session, window.viewport, window.session.generation

    shoot = partial(take_picture, window)

    def load(name: str) -> None:
        session.document.edit("Load course", **course_fields(load_course(name)))
        wait_until(lambda: not session.planning.is_pending)

    wait_until(lambda: session.engine.state == "ready" and session.planning.route)
    window.terrain.tools.choose("stamp")
    QTest.mouseMove(window.windowHandle(), QPoint(600, 425))
    shoot("studio-terrain")
    QTest.mouseMove(window.windowHandle(), QPoint(1200, 5))

    load("showcase")
    window.switch_to(window.generate)
    generation.start()
    wait_until(lambda: not generation.is_running)
    if (batch := generation.batch) is None:
        sys.exit(window.notice.label.text())
    best, *others = batch.ranking(session.project.weights)
    clip = batch.generated.candidates[best].clip
    frame = obstacle_frame(clip)
    wait_until(lambda: viewport.stage.poses is batch.generated.poses)
    look_from_the_side(window, clip, frame, distance=7.5)
    # Ghosts that stand apart from the lead and from each other, so that each can be read.
    roots, shown = batch.generated.poses.body_pos[:, frame, 0], [best]
    for index in others:
        gaps = abs((roots[shown] - roots[index]) @ viewport.camera.axes[0])
        if len(shown) <= GHOSTS and gaps.min() > 0.55 and gaps[0] < 1.9:
            shown.append(index)
            generation.toggle_ghost(index, GHOSTS)
    shoot("studio")

    generation.accept()
    window.switch_to(window.library)
    wait_until(lambda: session.refinery.job is None)
    refined, feet = session.shelf.clip or clip, list(session.character.feet)
    frame = round(float(session.shelf.timing.from_raw(frame)))
    planted = np.argwhere(np.asarray(refined.contacts)[frame:, feet] > 0.5)
    later, foot = planted[0] if len(planted) else (0, 0)
    session.pinning.add_at(feet[foot], int(frame + later))
    window.library.panel.ghost_box.setChecked(True)
    wait_until(lambda: session.refinery.job is None)
    look_from_the_side(window, refined, int(frame + later), distance=6.0)
    shoot("studio-library")


def shoot_levels(window: Window) -> None:
    """A solid in hand in the gym."""
    session, tools = window.session, window.terrain.tools
    session.document.edit("Load course", **course_fields(load_course("gym")))
    window.switch_to(window.terrain)
    wait_until(lambda: session.engine.state == "ready" and session.planning.route)
    tools.solids.select([one.name for one in session.project.terrain.solids].index("High block"))
    take_picture(window, "levels-solids")


def shoot_directing(window: Window) -> None:
    """The rooftop shot: its moves, a time that it cannot meet, and a key."""
    session, generation = window.session, window.session.generation
    session.document.edit("Fewer", generation=session.project.generation.changed(candidates=8))
    window.switch_to(window.path)
    session.shots.select(2)
    session.shots.edit_waypoint(2, time=0.8)
    wait_until(lambda: session.planning.obstacles and not session.engine.jobs)
    QTest.qWait(200)
    window.callouts.widgets[2].animateClick()  # type: ignore[attr-defined]
    wait_until(lambda: session.move_previews.made and not session.engine.jobs)
    take_picture(window, "directing-path")
    QApplication.activePopupWidget().close()
    window.undo.trigger()

    window.switch_to(window.generate)
    generation.start()
    wait_until(lambda: not generation.is_running)
    if (motion := generation.motion) is None:
        sys.exit(window.notice.label.text())
    window.generate.pages.turn_over()
    clip, frame = motion.clip, obstacle_frame(motion.clip) // 4
    x, y, z = clip.body_poses(session.character)[0][frame, session.character.body("right_hand")]
    at = round(float(x), 2), round(float(y) - 0.1, 2), round(float(z) + 0.5, 2)
    session.keying.key_body("right_hand", frame / clip.fps, at, clip.fps)
    wait_until(lambda: not generation.is_running)
    window.generate.tool.visit(0)
    wait_until(lambda: not session.engine.jobs)
    look_from_the_side(window, clip, frame, distance=6.0)
    take_picture(window, "directing-keys")


def shoot_rig(window: Window) -> None:
    session, file = window.session, GlbFile.gathered(Path(os.environ["PARC_TEST_DATA"], MANNEQUIN))
    window.switch_to(window.library)
    session.shelf.select(next(one for one in session.project.library if one.name == "Wall"))
    rig = RigSource.of({"mannequin.glb": file.packed()}, RigSettings())
    session.document.edit("Choose rig", rig=rig)
    wait_until(lambda: session.look.rig and not session.engine.jobs)
    wait_until(lambda: isinstance(window.viewport.stage.skinned, RigPoses))
    clip = session.shelf.clip
    assert clip is not None
    frame = int(np.argmax(clip.root_pos[:, 2] > clip.root_pos[-1, 2] - 0.8))
    look_from_the_side(window, clip, frame, distance=4.5)
    take_picture(window, "studio-rig")


SETS = {
    "directing": shoot_directing,
    "first-steps": shoot_first_steps,
    "workspaces": shoot_workspaces,
    "drive": shoot_driving,
    "levels": shoot_levels,
    "rig": shoot_rig,
}


if __name__ == "__main__":
    make_application()
    for name in sys.argv[1:] or SETS:
        SETS[name](window := open_window())
        window.session.close()
        window.hide()
