"""What the verdict and refinement make of real motion: `mocap_refinement.py PARKOUR_FOLDER`.

The folder has a subfolder for each skill. Terrain is fitted to each clip.
"""

import sys
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.refinement.refine import refine

SHOWN = ("max_depth", "overlap", "foot_slide", "worst_slide", "unexplained", "worst_unexplained")


def measure(file: Path) -> list[float]:
    character = humanoid()
    clip = fit_terrain(load_clip(file), character, gaps=file.parent.name == "jumping")
    refined = refine(clip, character)
    moved = np.linalg.norm(refined.body_poses(character)[0] - clip.body_poses(character)[0], axis=2)
    before, after = score_clip(clip, character), score_clip(refined, character)
    return [moved.mean(), before.is_clean(), after.is_clean(), *(getattr(before, n) for n in SHOWN)]


def main(folder: str) -> None:
    tables = {}
    for skill in sorted(path for path in Path(folder).iterdir() if path.is_dir()):
        files = sorted(skill.glob("*.*"))
        tables[skill.name] = np.array(list(map_in_processes(measure, files, usable_cores())))
    tables["all"] = everything = np.concatenate(list(tables.values()))
    for name, table in tables.items():
        moved, before, after = table.T[:3]
        print(
            f"{name:14}{len(table):4} clips move {moved.mean():.3f} m, {(moved < 0.04).sum()} "
            f"under 4 cm; {before.sum():.0f} pass as captured, and {after.sum():.0f} refined"
        )
    for name, values in zip(SHOWN, everything.T[3:], strict=True):
        print(f"{name:18} median {np.median(values):.3f}, 90% {np.quantile(values, 0.9):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
