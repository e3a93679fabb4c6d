"""Make the clips that teach the shipped models to stand, walk, turn, reach and get up.

python scripts/make_lessons.py DATA_FOLDER OUT_FOLDER [SIZE, 576]

The data folder has `accad/`, `mimickit/` and `parkour/`, as the generator's model card describes.
"""

import re
import sys
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.drive.lessons.course import lessons
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.fit_terrain import fit_layout

NOT_TRAVEL = re.compile(r"_A\d|Hop|Leap|Jump|Crouch")
HELD_OUT = slice(2, None, 5)  # the running clips on which the tracker is judged


def main() -> None:
    data, out = map(Path, sys.argv[1:3])
    size, character = int(sys.argv[3]) if len(sys.argv) > 3 else 576, humanoid()

    def load(pattern: str) -> list[Clip]:
        files = sorted(data.glob(pattern))
        return [load_clip(file) for file in files if not NOT_TRAVEL.search(file.name)]

    runs = load("parkour/running/*.pkl")
    del runs[HELD_OUT]
    travelling = load("accad/*.bvh") + load("mimickit/humanoid_jog.pkl")
    travelling += [run for run in runs if not fit_layout(run, character, False).blocks][::2]
    standing = [
        at_frames(load_clip(data / "accad" / f"Male1_{name}.bvh"), np.arange(frames))
        for name, frames in (("A1_Stand", 130), ("B1_StandToWalk", 40), ("C01_StandToRun", 25))
    ]
    for file, clip in lessons(travelling, standing, load("mimickit/*getup*"), character, size):
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        save_clip(clip, out / file)


if __name__ == "__main__":
    main()
