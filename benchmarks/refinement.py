"""Time refinement, and show what it changes: `python benchmarks/refinement.py CLIP...`.

PARC's `dec2024_teaser_717_1_modified_opt.pkl` is the reference case.
"""

import sys
import time

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.scores import score_clip
from parc_lib.synthesis.refinement.refine import refine, warm_up_refinement

REPEATS = 3
SHOWN = ("penetration", "contact", "max_depth", "foot_slide", "high_jerk_share", "unexplained")


def measure(path: str) -> None:
    clip, character, seconds = load_clip(path), humanoid(), []
    for _ in range(REPEATS):
        began = time.process_time()
        refined = refine(clip, character)
        seconds.append(time.process_time() - began)
    before = score_clip(clip, character).as_dict()
    moved = np.linalg.norm(refined.body_poses(character)[0] - clip.body_poses(character)[0], axis=2)
    print(f"{path}: {clip.num_frames} frames in {np.median(seconds):.2f} s of processor time")
    for name in SHOWN:
        print(f"  {name:<16}{before[name]:10.3f} -> {refined.scores[name]:9.3f}")
    print(f"  bodies moved {moved.mean():.3f} m on average, {moved.max():.3f} m at most")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warm_up_refinement()
    for path in sys.argv[1:]:
        measure(path)


if __name__ == "__main__":
    main()
