"""Direct seeded shots, and regenerate seeded ranges.

python benchmarks/shots.py [SHOTS, 50] [RANGES, 50] [SEED, 0] [CANDIDATES, 8]

A shot's keys and times are not taken from a motion. They are drawn from what an animator might ask.
"""

import sys
import time

import numpy as np

import parc_lib as parc
from parc_lib.motion.editing import trim
from parc_lib.motion.marks import misses
from parc_lib.motion.obstacles import lengths, points_along
from parc_lib.pipeline.suite import make_trial
from parc_lib.shots.directing import ShotError, direct
from parc_lib.shots.regenerating import regenerate
from parc_lib.shots.shot import BodyKey, PoseKey, Shot, Waypoint
from parc_lib.storage.shipped import PRESETS
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain

# m to the left of the path and above the ground: the least and the most
KEYS = {
    "left_hand": ((0.15, 0.5), (0.8, 1.6)),
    "right_hand": ((-0.5, -0.15), (0.8, 1.6)),
    "left_foot": ((0.05, 0.15), (0.1, 0.35)),
    "head": ((-0.1, 0.1), (1.1, 1.3)),
    "pelvis": ((-0.1, 0.1), (0.68, 0.85)),
}
SLOWER = {"ledge": 1.5, "wall": 2.5, "drop": 0.5}  # s that an animator would allow for these
STARTERS = sorted((PRESETS / "starter").glob("*.npz"))


def seeded_shot(number: int, seed: int) -> tuple[Terrain, Shot, str]:
    """Over a `skills` obstacle, with a key before it, and a time, a facing or a stop after it."""
    trial, rng = make_trial("skills", number, seed), np.random.default_rng([seed, number])
    ends = trial.path[[0, -1], :2]
    ahead, onward = (trial.path[k + 2, :2] - trial.path[k, :2] for k in (0, -3))
    ahead, onward = ahead / np.hypot(*ahead), onward / np.hypot(*onward)
    low, high = trial.terrain.extent
    start, goal = np.clip(ends + np.array([-3 * ahead, 2 * onward]), low + 0.5, high - 0.5)
    pace, stands = rng.uniform(1.4, 3.2), rng.random(2) < 0.5
    when = np.hypot(*(ends[0] - start)) / pace + 0.6 * stands[0]
    later = when + lengths(trial.path)[-1] / rng.uniform(2.6, 3.4) + SLOWER.get(trial.kind, 0)
    way = np.degrees(np.arctan2(*(goal - ends[1])[::-1]))
    waypoints = (
        Waypoint(tuple(start), speed=0 if stands[0] else None),
        Waypoint(tuple(ends[1]), time=later if rng.random() < 0.6 else None),
        Waypoint(
            tuple(goal), 0 if stands[1] else None, way + rng.uniform(-1, 1) * (25 + 155 * stands[1])
        ),
    )
    key: BodyKey | PoseKey
    if (body := str(rng.choice([*KEYS, "pose"]))) == "pose":
        clip = parc.load_clip(STARTERS[rng.integers(len(STARTERS))])
        frame = int(rng.integers(15))
        key = PoseKey(when, trim(clip, frame, frame + 1))
        waypoints = waypoints[0], Waypoint(tuple(ends[0])), *waypoints[1:]
    else:
        left, up = (rng.uniform(*span) for span in KEYS[body])
        xy = points_along(trial.path, np.array(0.0)) + left * ahead[::-1] * [-1, 1]
        key = BodyKey(when, body, (*xy, trial.path[0, 2] + up))
        waypoints = waypoints[0], Waypoint(tuple(ends[0] + 0.4 * ahead)), *waypoints[1:]
    return trial.terrain, Shot(waypoints, (key,)), f"{trial.kind}, {body}"


def shots(count: int, seed: int, settings: GenerationSettings) -> None:
    generator, good, seconds = parc.load_generator(), 0, []
    for number in range(count):
        (terrain, shot, kind), began = seeded_shot(number, seed), time.process_time()
        try:
            best = refine_best(
                direct(generator, terrain, shot, settings, number), 1, parc.humanoid()
            )[0][1]
        except ShotError as error:
            print(number, kind, "refused:", error)
            continue
        seconds.append(time.process_time() - began)
        faults = [*best.scores.faults().values(), *best.unmet]
        good += not faults
        worst = max(misses(best.clip, parc.humanoid()))[0]
        print(number, kind, f"worst miss {worst:.2f} of its limit", *faults, flush=True)
    print(f"{good} of {count} pass and meet all that they ask; median {np.median(seconds):.1f} s")


def ranges(count: int, seed: int, settings: GenerationSettings) -> None:
    generator, character, rows = parc.load_generator(), parc.humanoid(), []
    for number in range(count):
        rng = np.random.default_rng([seed, number, 1])
        clip = parc.refine(parc.load_clip(file := STARTERS[number % len(STARTERS)]), character)
        frames = int(rng.integers(15, min(70, clip.num_frames - 20)))
        start = int(rng.integers(10, clip.num_frames - frames - 5))
        made = regenerate(generator, clip, start, start + frames, settings, number)
        best = refine_best(made, 1, character)[0][1]
        new, rest = best.clip, clip.num_frames - start - frames
        is_kept = all(
            np.array_equal(getattr(new, name)[part], getattr(clip, name)[part])
            for name in ("root_pos", "root_rot", "joint_rot")
            for part in (np.s_[:start], np.s_[-rest:])
        )
        bends = np.linalg.norm(np.diff(new.body_poses(character)[0], 2, axis=0), axis=-1).max(1)
        seams = [start - 2, start - 1, new.num_frames - rest - 2, new.num_frames - rest - 1]
        share = bends[seams].max() / np.delete(bends, seams).max()
        rows.append([is_kept, share <= 1, best.scores.is_clean()])
        print(
            number,
            file.stem,
            start,
            frames,
            new.num_frames - clip.num_frames,
            f"{share:.2f}",
            *best.scores.faults().values(),
            flush=True,
        )
    print(
        "kept {}, seams no harder than elsewhere {}, pass {}".format(*np.sum(rows, 0)), "of", count
    )


def main() -> None:
    given = list(map(int, sys.argv[1:]))
    count, regenerated, seed, candidates = given + [50, 50, 0, 8][len(given) :]
    settings = GenerationSettings(candidates=candidates)
    if count:
        shots(count, seed, settings)
    if regenerated:
        ranges(regenerated, seed, settings)


if __name__ == "__main__":
    main()
