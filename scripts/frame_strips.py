"""Draw clips as frame strips, one row each, around the liveliest part of the motion.

xvfb-run -a python scripts/frame_strips.py OUT.png CLIP[@MOVE]...

With a move's name, the row shows the first such move.
"""

import sys

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import uniform_filter1d
from vispy import app

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.moves import GAITS
from parc_lib.motion.recognition import find_moves
from parc_lib.render.animation import Animation
from parc_lib.render.camera import Camera
from parc_lib.render.scene import Scene, Stage

TILE, TILES, OVERSAMPLING = (170, 210), 9, 2


def shown_frames(clip: Clip, move: str) -> np.ndarray:
    """A named move; or 1.1 s of a run or a leap, and as much more as a climb takes."""
    character, steps = character_of(clip), np.diff(clip.root_pos, axis=0)
    speed = np.linalg.norm(steps[:, :2], axis=-1)
    height = clip.root_pos[:, 2]
    if move in GAITS:  # which holds to the end
        first, last = clip.num_frames - 40, clip.num_frames - 8
    elif move:
        _, first, last = next(one for one in find_moves(clip, character) if one.name == move)
        first, last = first - 3, last + 3
    elif height[-1] - height[0] > 0.9:
        first = np.flatnonzero(height < height[0] + 0.15)[-1] - 8
        last = np.flatnonzero(height > height[-1] - 0.15)[0] + 2
    else:
        reach = clip.body_poses(character)[0][1:, list(character.feet), 2].min(-1)
        middle = int(uniform_filter1d(reach + 0.5 * speed, 12).argmax())
        first, last = middle - 16, middle + 16
    return np.linspace(max(first, 0), min(last, clip.num_frames - 1), TILES)


def strip(canvas: app.Canvas, scene: Scene, wanted: str) -> np.ndarray:
    file, _, move = wanted.partition("@")
    clip = load_clip(file)
    assert clip.terrain is not None
    stage = Stage(clip.terrain, poses=Animation.of_clips([clip]), lead=0)
    frames = shown_frames(clip, move)
    x, y, z = clip.root_pos[int(frames[-1])] - clip.root_pos[int(frames[0])]
    side = 0.9 if z < -0.4 else 1.8  # from ahead, or a ledge would hide the way down
    far = 2.86 * character_of(clip).height
    camera = Camera(distance=far, azimuth=np.arctan2(y, x) - side, elevation=0.2, size=canvas.size)
    canvas.on_draw = lambda _: scene.draw(camera)
    tiles = []
    for frame in frames:
        camera.target = clip.root_pos[int(frame)] - [0, 0, 0.15]
        scene.prepare(stage, frame / clip.fps)
        canvas.context.flush_commands()
        tile = Image.fromarray(canvas.render(alpha=False)).resize(TILE, Image.Resampling.LANCZOS)
        tiles.append(np.pad(tile, ((1, 1), (1, 1), (0, 0))))
    row = Image.fromarray(np.concatenate(tiles, axis=1))
    ImageDraw.Draw(row).text(
        (6, 4), move, "white", font_size=18, stroke_width=2, stroke_fill="black"
    )
    return np.asarray(row)


def main() -> None:
    out, *files = sys.argv[1:]
    canvas = app.Canvas(size=tuple(OVERSAMPLING * side for side in TILE), app="pyside6", show=True)
    canvas.app.process_events()
    canvas.set_current()
    scene = Scene(humanoid())
    rows = [strip(canvas, scene, file) for file in files]
    Image.fromarray(np.concatenate(rows)).save(out, optimize=True)


if __name__ == "__main__":
    main()
