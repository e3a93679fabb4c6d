"""One try at performing a reference from its first frame."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip, Origin
from parc_lib.motion.editing import at_frames
from parc_lib.physics.recording import Outcome, Recording
from parc_lib.physics.rollout import as_stored, clip_of, roll_out
from parc_lib.physics.simulator import make_simulator
from parc_lib.physics.state import Bodies, State
from parc_lib.tracker.effort import EFFORTS
from parc_lib.tracker.progress import Advance
from parc_lib.tracker.reference import Reference, reference_of
from parc_lib.tracker.search import search_steps, simulations_needed
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.termination import cause_of_failure


def attempt_steps(
    clip: Clip,
    character: Character,
    settings: SimulationSettings,
    seed: int = 0,
    start_fraction: float = 0.0,
    threads: int = 0,
) -> Generator[Advance, None, Recording]:
    """`clip` has terrain, contacts and two frames or more at 30 fps, and is already cut to start.

    A failed recording ends at the frame of its failure. The result does not depend on `threads`.
    """
    assert clip.terrain is not None
    terrain, physics, effort = as_stored(clip.terrain), settings.physics, EFFORTS[settings.effort]
    clip = replace(clip, terrain=terrain)
    reference = reference_of(clip, character, physics)
    count = simulations_needed(effort)
    simulator = make_simulator(
        character, [terrain], count, physics, threads=threads, senses_contacts=False
    )
    preview = _Preview(clip, character, reference, settings)
    steps = search_steps(simulator, reference, effort, np.random.default_rng(seed))
    while True:
        try:
            searched = next(steps)
        except StopIteration as finished:
            targets = finished.value
            break
        yield Advance(preview.of(searched.targets), clip, start_fraction, searched.backups)

    recording = roll_out(character, terrain, reference.start_at([0]), targets, physics)
    frames = recording.clip.num_frames
    body_pos, body_rot = (part.astype(float) for part in recording.clip.body_poses(character))
    bodies = Bodies.zeros(character, frames)._replace(pos=body_pos, rot=body_rot)
    cause = cause_of_failure(character, bodies, reference.bodies, frames - 1)
    success = frames >= clip.num_frames - 2  # PARC's rule
    error = np.linalg.norm(body_pos - reference.bodies.pos[:frames], axis=-1).mean()
    origin = Origin("recorded", "search", seed, settings.model_dump(mode="json"))
    return replace(
        recording,
        clip=replace(recording.clip, path=clip.path, origin=origin),
        reference=at_frames(clip, np.arange(frames)),
        outcome=Outcome(success, start_fraction, float(error), "" if success else cause, "search"),
    )


class _Preview:
    """Poses for watching, simulated as targets are added and kept while those stay the same."""

    def __init__(
        self, clip: Clip, character: Character, reference: Reference, settings: SimulationSettings
    ) -> None:
        assert clip.terrain is not None
        self._simulator = make_simulator(
            character, [clip.terrain], 1, settings.physics, senses_contacts=False
        )
        self._simulator.reset(reference.start_at([0]))
        self._steps = [(self._simulator.snapshot(), self._simulator.state.rows([0]))]
        self._targets = reference.targets[:0]
        self._clip = clip_of(character, self._steps[0][1])

    def of(self, targets: np.ndarray) -> Clip:
        """The search only adds to its targets or cuts them short, between two calls."""
        if len(targets) != len(self._targets):
            del self._steps[len(targets) + 1 :]
            self._simulator.restore(self._steps[-1][0])
            for target in targets[len(self._steps) - 1 :]:
                self._simulator.step(target[None])
                self._steps.append((self._simulator.snapshot(), self._simulator.state.rows([0])))
            states = zip(*(state for _, state in self._steps), strict=True)
            moved = State(*map(np.concatenate, states))
            self._targets, self._clip = targets, clip_of(self._simulator.character, moved)
        return self._clip
