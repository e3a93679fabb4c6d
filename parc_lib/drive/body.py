"""A simulated body that follows a plan which keeps changing. It cannot back up, as search can."""

from dataclasses import replace

import numpy as np

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.physics.state import Forces, State
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.effort import Effort
from parc_lib.tracker.performance import Proposal
from parc_lib.tracker.policy import Policy
from parc_lib.tracker.reference import reference_of
from parc_lib.tracker.search import KNOTS, rounds, simulations_needed
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.window import STRETCH, Window

_BRISK = Effort(24, 1, 3, close_enough=0.25, hardest=0, policy_error=0.0)
_CAREFUL = replace(_BRISK, samples=32, most_rounds=6)
_SENSED = 3.0  # m of terrain around the plan
_TOUCH = 1.0  # N from which a body is shown to the generator as in contact
_SLACK = 0.12  # rad that a limp joint's target leads it by


def clip_on(terrain: Terrain, poses: Poses) -> Clip:
    """With the part of the terrain that is near."""
    clip = Clip(poses.root_pos, poses.root_rot, poses.joint_rot, CONTROL_RATE, poses.contacts)
    return replace(clip, terrain=terrain.crop_around(poses.root_pos, _SENSED))


class Body:
    def __init__(
        self,
        character: Character,
        terrain: Terrain,
        policy: Policy,
        physics: PhysicsSettings,
        pose: Poses,
        rng: np.random.Generator,
    ) -> None:
        """It starts at rest in `pose`, which is one frame."""
        self._character, self._terrain, self._policy, self._rng = character, terrain, policy, rng
        self._physics, feels = physics, policy.senses.feels_contacts
        self.simulator = MujocoBatch(character, [terrain], 1, self._physics)
        count = simulations_needed(_CAREFUL)
        self._scratch = make_simulator(
            character, [terrain], count, self._physics, senses_contacts=feels
        )
        self._reference = reference_of(clip_on(terrain, pose[[0, 0]]), character, self._physics)
        self.simulator.reset(self._reference.start_at([0]))
        self._proposal: Proposal  # from the first plan on
        self._window: Window | None = None
        self._targets: list[np.ndarray] = []
        self._frame = 0
        self._no_push = np.zeros((1, character.num_bodies, 3))

    @property
    def state(self) -> State:
        return self.simulator.state.rows([0])

    @property
    def pose(self) -> Poses:
        """One frame."""
        state = self.state
        touching = np.linalg.norm(self.simulator.contact_force, axis=-1) > _TOUCH
        joint_rot = dofs_to_rotations(self._character, state.dofs)
        pose = Poses(state.root_pos, state.root_rot, joint_rot, touching)
        return pose.map(lambda array: array.astype(np.float32))

    @property
    def drift(self) -> float:
        """m/s along the ground at which its centre of mass leaves the plan's."""
        meant = self._reference.bodies.centre_vel[self._frame]
        return float(np.hypot(*(self.simulator.bodies.centre_vel[0] - meant)[:2]))

    def follow(self, plan: Poses, frame: int) -> None:
        """Take up a plan, of which `frame` is now."""
        motions = Motions([clip_on(self._terrain, plan)], self._character, self._physics)
        self._reference, self._proposal = motions.reference, self._policy.proposal(motions)
        if self._window:
            self._window.follow(self._reference, self._proposal)
        self._frame, self._targets = frame, []

    def tracking_target(self) -> np.ndarray:
        """The policy's alone."""
        self._window, self._targets = None, []
        self._frame += 1
        return self._proposal(self.simulator, 1, self._frame - 1)[0]

    def searched_target(self, is_careful: bool) -> np.ndarray:
        """The policy's, unless a look ahead shows it going wrong: then search corrects it."""
        if self._window is None:
            self._window = Window(self._scratch, self._reference, self._proposal, KNOTS)
        if not self._targets:
            here = self.simulator.snapshot()[0], self._frame
            *_, plan = rounds(self._window, here, _CAREFUL if is_careful else _BRISK, 0, self._rng)
            self._window.move_on(plan)
            self._targets = list(plan.targets[:STRETCH])
        self._frame += 1
        return self._targets.pop(0)

    def limp_target(self, toward: np.ndarray) -> np.ndarray:
        """Gives way to a fall, while straightening out toward these dofs."""
        self._window = None
        dofs = self.simulator.state.dofs[0]
        return dofs + np.clip(toward - dofs, -_SLACK, _SLACK)

    def step(self, target: np.ndarray, push: np.ndarray) -> Forces:
        """`push` is (bodies, 3), in N. It acts for this step only, so no plan foresees it."""
        self.simulator.push(push[None])
        forces = self.simulator.step_measured(target[None])
        self.simulator.push(self._no_push)
        return forces
