"""Retarget mocap of every class onto a robot, and have it perform generated courses.

python benchmarks/robots.py MODEL PARKOUR_FOLDER [CLIPS, 30] [COURSES, 10] [SEED, 0]

Limits, self-collision and depth are measured by MuJoCo, on the model's own geoms.
"""

import sys
import time
from itertools import chain, zip_longest
from pathlib import Path

import mujoco
import numpy as np

import parc_lib as parc
from parc_lib.character.kinematics import rotations_to_dofs
from parc_lib.character.mjcf import own_spec
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import LOST, Clip
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.pipeline.suite import make_trial
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.reference import reference_of
from parc_lib.tracker.settings import SimulationSettings

MUSTS = {"past a limit, rad": 0.01, "self-collision, m": 0.01, "depth, m": 0.02, "slide, m/s": 0.1}
KINDS = 0, 3, 4, 1  # of `skills`: a step, stairs up and down, and a platform; all have two turns


def flaws(clip: Clip, robot: Character) -> list[float]:
    assert clip.terrain is not None
    own, dofs = own_spec(robot).compile(), rotations_to_dofs(robot, clip.joint_rot.astype(float))
    physics = PhysicsSettings(self_collision=False, contacts="soft")
    simulator = MujocoBatch(robot, [clip.terrain], 1, physics, senses_contacts=False)
    world, state = simulator.batch.model, reference_of(clip, robot, physics).state
    alone, placed, overlap, depth = mujoco.MjData(own), mujoco.MjData(world), 0.0, 0.0
    for frame in range(clip.num_frames):
        simulator.reset(state.rows([frame]))
        alone.qpos[:] = placed.qpos[:] = simulator.batch.qpos[0]
        simulator.step(dofs[[frame]])  # which places the terrain's boxes
        world.geom_pos[:] = simulator.batch.expand("geom_pos")[0]
        world.geom_size[:] = simulator.batch.expand("geom_size")[0]
        for model, data in ((own, alone), (world, placed)):
            mujoco.mj_kinematics(model, data)
            if model is world:
                slots = world.geom_bodyid == 0
                data.geom_xpos[slots] = world.geom_pos[slots]
            mujoco.mj_collision(model, data)
        overlap = max(overlap, -alone.contact.dist.min(initial=0))
        depth = max(depth, -placed.contact.dist.min(initial=0))
    beyond = abs(dofs - dofs.clip(*own.jnt_range[1:].T)).max()
    return [beyond, overlap, depth, parc.score_clip(clip, robot).foot_slide]


def retargeting(robot: Character, folder: Path, count: int, rng: np.random.Generator) -> None:
    classes = [sorted(one.glob("*.pkl")) for one in sorted(folder.iterdir()) if one.is_dir()]
    shuffled = [[files[i] for i in rng.permutation(len(files))] for files in classes]
    rows = []
    for file in list(filter(None, chain(*zip_longest(*shuffled))))[:count]:
        source = fit_terrain(parc.load_clip(file), parc.humanoid())
        began = time.process_time()
        clip = parc.retarget(source, robot)
        pace = 5 * (time.process_time() - began) / clip.duration
        rows.append([*flaws(clip, robot), pace])
        print(file.stem, np.round(rows[-1], 3), *clip.origin.settings[LOST], flush=True)
    for (name, most), values in zip(MUSTS.items(), np.transpose(rows), strict=False):
        print(
            f"{name}: worst {values.max():.3f}; {(values <= most).sum()} of {count} within {most}"
        )
    print(
        "seconds for 5 s: median {:.1f}, worst {:.1f}".format(
            *np.quantile(rows, [0.5, 1], 0)[:, -1]
        )
    )


def performing(robot: Character, count: int, seed: int) -> None:
    generator, few = parc.load_generator(), GenerationSettings(candidates=4)
    for number in range(count):
        trial = make_trial("skills", 9 * (number // len(KINDS)) + KINDS[number % len(KINDS)], seed)
        made = parc.generate(generator, trial.terrain, trial.path, few, number, character=robot)
        best, began = refine_best(made, 1, robot)[0][1].clip, time.process_time()
        done = parc.perform(best, robot, SimulationSettings(retry=False), threads=1)
        assert done.outcome is not None
        pace = (time.process_time() - began) / best.duration
        print(
            f"{trial.kind}, {np.ptp(trial.path[:, 2]):.2f} m: completed {done.outcome.success}, "
            f"passes {done.passes}, error {done.outcome.mean_error:.3f} m, {pace:.1f} s a second",
            flush=True,
        )


def main() -> None:
    given = list(map(int, sys.argv[3:]))
    clips, courses, seed = given + [30, 10, 0][len(given) :]
    robot = parc.load_character(sys.argv[1])
    if clips:
        retargeting(robot, Path(sys.argv[2]), clips, np.random.default_rng(seed))
    performing(robot, courses, seed)


if __name__ == "__main__":
    main()
