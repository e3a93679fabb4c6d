"""One driven character: it plans a few times a second, follows that, and gets up after falls."""

from collections import deque
from dataclasses import replace

import numpy as np

from parc_lib.character.kinematics import rotations_to_dofs
from parc_lib.character.poses import Poses
from parc_lib.character.rotations import wrapped
from parc_lib.drive.balance import KNOWN, balanced
from parc_lib.drive.body import Body, clip_on
from parc_lib.drive.goals import Goal, Idle
from parc_lib.drive.settings import DriveSettings
from parc_lib.drive.tape import Tape
from parc_lib.drive.window_planner import REPLAN_FRAMES, WindowPlanner
from parc_lib.errors import ParcError
from parc_lib.generator.features import heading_of
from parc_lib.generator.model import MotionGenerator
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.synthesis.aimed import standing
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.synthesis.trajectory import as_complex, as_xy, limited
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.policy import Policy

PAST = 16  # frames, for errors and as the generator's history
_RISING_FRAMES = 18  # kept of a window: planned more often, a slow start never gets going
_RISING_SEEN = 36  # frames of getting up that are refined and tracked at a time
_QUICKLY = RefinementSettings(num_iters=6)
_FREE_SHIFT = 0.07  # m by which the body may trail a plan that is not balanced
_LOST, _LOST_RISING = 0.22, 0.3  # m of mean error from which the plan starts again from the body
_STUMBLE = 0.4  # m/s of drift from which it does so too
_WARY_FRAMES = 12  # after such a restart, for which every plan is tried out first
_FLAILING = 3  # frames: lost again so soon, it gives up, for each new plan would be wilder
_EASY = 0.2  # m: a plan that balancing moves further is tried out first
_AT_REST = 0.175  # m/s: the bodies' mean speed at which a fall is over
_SHORTEST_FALL, _LONGEST_FALL = 6, 45  # frames


class Pilot:
    def __init__(
        self,
        model: MotionGenerator,
        terrain: Terrain,
        settings: DriveSettings,
        policy: Policy | None,
        start: Poses,
        rng: np.random.Generator,
    ) -> None:
        """`start` is one frame. With a policy it is simulated."""
        character = model.character
        self._character, self._terrain, self._settings = character, terrain, settings
        self._history = model.settings.num_prev_states
        self._future = model.settings.window_frames - self._history
        self._torso = next((b for b, name in enumerate(character.body_names) if "torso" in name), 0)
        stance = standing(model, np.zeros(3), 0.0)
        self._planner = WindowPlanner(model, terrain, stance, rng, policy is not None)
        self._standing_height = float(stance.bodies(character)[0][0, self._torso, 2])
        self._straight = rotations_to_dofs(character, stance.joint_rot)[0]
        physics = PhysicsSettings.within(settings)
        self.body = Body(character, terrain, policy, physics, start, rng) if policy else None
        self.recent = deque([self.body.pose if self.body else start] * PAST, PAST)
        self._plan = start[np.zeros(PAST, int)]  # `PAST` frames until it was made, then the rest
        self._elapsed = 0  # frames since then
        self._is_outdated = True
        self._goal: Goal = Idle(self.xy, self.facing)
        self.frame, self.is_recovering = 0, False
        self._falling = 0  # frames for which the body has been limp
        self.pushes = np.zeros((character.num_bodies, 4))  # a force, and the time that it ends
        self._is_balanced = self._is_easy = False  # the plan
        self._restarted = -_WARY_FRAMES  # the frame at which a plan last started from the body
        self.tape: Tape | None = None

    @property
    def time(self) -> float:
        return self.frame / CONTROL_RATE

    @property
    def pose(self) -> Poses:
        return self.recent[-1]

    @property
    def xy(self) -> tuple[float, float]:
        x, y = self.pose.root_pos[0, :2].tolist()
        return x, y

    @property
    def facing(self) -> float:
        return float(wrapped(heading_of(self.pose.root_rot, "twist"))[0])

    @property
    def goal(self) -> Goal:
        return self._goal

    @goal.setter
    def goal(self, goal: Goal) -> None:
        self._goal = goal
        self._is_outdated |= not self.is_recovering

    @property
    def height_deficit(self) -> float:
        """Metres by which the torso is lower than when standing."""
        pos = self.pose.bodies(self._character)[0][0]
        floor = min(pos[:, 2].min() - 0.05, float(self._terrain.height_at(pos[self._torso])))
        return self._standing_height - float(pos[self._torso, 2] - floor)

    def step(self) -> None:
        if self.body and self._falling:
            self._fall(self.body)
        else:
            if self._is_outdated or self._elapsed >= self._kept:
                self._replan()
            self._elapsed += 1
            if self.body:
                self._simulate(self.body, self._target(self.body))
            else:
                self.recent.append(self._meant)
        self.frame += 1
        if self.tape:
            self.tape.add(self.pose)
        self._watch()

    @property
    def _kept(self) -> int:
        """How many frames of a window are followed."""
        return min(_RISING_FRAMES if self.is_recovering else REPLAN_FRAMES, self._future)

    @property
    def _meant(self) -> Poses:
        """The plan's pose for now, as one frame."""
        return self._plan[self._elapsed + PAST - 1 : self._elapsed + PAST]

    def _target(self, body: Body) -> np.ndarray:
        """Search is slower than real time, so it is kept for where it may be needed."""
        if self._is_easy and self.frame >= self._restarted + _WARY_FRAMES:
            return body.tracking_target()
        return body.searched_target(is_careful=self._planner.is_crossing)

    def _fall(self, body: Body) -> None:
        self._simulate(body, body.limp_target(self._straight))
        self._falling += 1
        is_still = np.linalg.norm(body.simulator.bodies.vel[0], axis=-1).mean() < _AT_REST
        if self._falling > (_SHORTEST_FALL if is_still else _LONGEST_FALL):
            self._falling = 0
            self._start_from_body()

    def _simulate(self, body: Body, target: np.ndarray) -> None:
        push = self.pushes[:, :3] * (self.pushes[:, 3:] > self.time + 1e-9)
        forces = body.step(target, push)
        if body.simulator.has_diverged[0]:
            raise ParcError("The simulation became unstable. Reset the character.")
        self.recent.append(body.pose)
        if self.tape:
            self.tape.add_step(target, forces, bool(push.any()))

    def _replan(self) -> None:
        past = self._plan[self._elapsed : self._elapsed + PAST]
        if self.body and not (self._is_balanced or self._planner.is_crossing):
            past = self._drawn_to_body(past)
        if self.is_recovering:
            plan = self._risen(past)
        else:
            history = past[-self._history :]
            window = self._planner.pursuing(self._goal, history, self.time, self._elapsed)
            plan = Poses.join([past, window[self._history :]], axis=0)
        if self.body:
            window = self._made_physical(plan)
            self._is_easy = (
                self._is_balanced
                and not self._planner.is_crossing
                and abs(window.root_pos - plan.root_pos[PAST - KNOWN :]).max() < _EASY
            )
            plan = Poses.join([plan[: PAST - KNOWN], window], axis=0)
            self.body.follow(window, KNOWN - 1)
        self._plan, self._elapsed, self._is_outdated = plan, 0, False

    def _made_physical(self, plan: Poses) -> Poses:
        """`plan` from `KNOWN` frames ago: balanced on the feet, or refined where more bears."""
        character, window = self._character, plan[PAST - KNOWN :]
        is_leaning = np.delete(window.contacts, character.feet, axis=1).max(initial=0) > 0.5
        is_on_feet = not (self.is_recovering or (self._planner.is_crossing and is_leaning))
        self._is_balanced = is_on_feet and len(character.feet) == 2
        if self._is_balanced:
            return balanced(window, Poses.join(list(self.recent)[-KNOWN:], axis=0), character)
        if self.is_recovering:  # a tracker has to see further than is kept
            window = self._risen(plan[: PAST + self._kept])[PAST - KNOWN :][:_RISING_SEEN]
        clip = refine(clip_on(self._terrain, window), character, _QUICKLY, frozen_frames=KNOWN)
        return Poses(clip.root_pos, clip.root_rot, clip.joint_rot, window.contacts)

    def _risen(self, plan: Poses) -> Poses:
        """`plan`, and one more window of getting up."""
        window = self._planner.rising(plan[-self._history :])
        return Poses.join([plan, window[self._history :]], axis=0)

    def _drawn_to_body(self, past: Poses) -> Poses:
        """Close the loop in place only: the plan's own poses are cleaner."""
        real, meant = (one.bodies(self._character)[0][-1] for one in (self.pose, past))
        gap = as_complex((real - meant).mean(0))
        shift = np.append(as_xy(gap - limited(gap, _FREE_SHIFT)), 0)
        return replace(past, root_pos=past.root_pos + shift.astype(np.float32))

    def _start_from_body(self) -> None:
        self._plan = Poses.join(list(self.recent), axis=0)
        self._elapsed, self._is_outdated = 0, True
        self._planner.forget_momentum()
        self._restarted = self.frame

    def _watch(self) -> None:
        """Notice a fall, the end of getting up, or a body that has lost its plan."""
        if self._falling:
            return
        settings, error = self._settings, 0.0
        if self.body:
            meant = self._meant.bodies(self._character)[0]
            error = float(np.linalg.norm(self.body.simulator.bodies.pos - meant, axis=-1).mean())
        height = 1 - self.height_deficit / self._standing_height
        if self.is_recovering:
            if height > settings.exit_height_fraction:
                self.is_recovering, self._is_outdated = False, True
            elif error > _LOST_RISING:
                self._falling = 1
            return
        is_vaulting = self._planner.is_crossing and error < _LOST
        if settings.get_up and height < settings.enter_height_fraction and not is_vaulting:
            self.is_recovering = self._is_outdated = True
            self._falling = int(self.body is not None)
        elif error > _LOST and self.frame <= self._restarted + _FLAILING:
            self.is_recovering, self._falling = settings.get_up, 1
        elif error > _LOST * (1 + self._planner.is_crossing) or self._has_stumbled:
            self._start_from_body()

    @property
    def _has_stumbled(self) -> bool:
        """A new plan can catch it with a step, but at an obstacle footholds are not free."""
        may_step = self._is_balanced and not self._planner.is_crossing and self._elapsed >= KNOWN
        return self.body is not None and may_step and self.body.drift > _STUMBLE
