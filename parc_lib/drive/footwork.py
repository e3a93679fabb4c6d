"""Small steps, placed by rule: for a creep, a side step, a turn on the spot or the end of a stop.

The generator learns its own small steps from these, but still slides a little in them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.character.rotations import wrapped
from parc_lib.character.skeleton import Character
from parc_lib.drive.posing import posed
from parc_lib.generator.features import heading_of
from parc_lib.motion.obstacles import LEVEL
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.synthesis.trajectory import Trajectory, as_complex, as_xy, limited
from parc_lib.terrain.heightfield import Terrain

_FORWARD, _BACK, _SIDEWAYS = 0.55, 0.75, 1.3  # m/s above which the generator strides by itself
_LEAD_IN, _HARD_START = 4, 2.5  # frames, and multiples of those speeds
_SLOWEST = 11  # frames from one foot's lift to the other's
_STRIDE, _NARROWEST = 0.24, 0.14  # m
_WORTH_A_STEP, _TURN_WORTH = 0.05, 0.2  # m, and m for each rad
_MOST_TWIST = 0.6  # rad between a foot and the body, past which the foot pivots
_GLIDE, _GLIDE_FRAMES = 0.5, 14  # rad, and frames ahead
_SETTLING = 0.7  # the share of a foot's odd height and tilt that outlasts a frame
_CROUCH, _CROUCH_AT_SPEED = 0.015, 0.05  # m, and m for each m/s sideways
_EASING = 0.2  # the share of a change of the root's height that one frame makes
_LOWEST = 0.8  # of the stance's height: below it, the character is doing something else


class Gait(NamedTuple):
    quickest: int  # frames from one foot's lift to the other's
    lift: float  # m
    alternates: bool  # or else the foot that is most out of place goes next
    glides: bool  # whether the generator may turn it on two planted feet


ANIMATED = Gait(7, 0.06, alternates=False, glides=True)
SIMULATED = Gait(9, 0.08, alternates=True, glides=False)
"""Real legs need time and room to swing, and a body falls toward the foot that has just landed."""


class _Step(NamedTuple):
    """The latest one."""

    side: int
    age: int  # frames since its lift
    frames: int = _SLOWEST  # from its lift until the next foot may lift

    @property
    def swing(self) -> int:
        """Frames in the air."""
        return round(0.82 * self.frames)

    @property
    def lifts(self) -> np.ndarray:
        """Of both feet, as shares of the highest."""
        return (np.arange(2) == self.side) * np.sin(np.pi * min(self.age / self.swing, 1))

    @property
    def share(self) -> float:
        """Of the way that was left, how much this frame covers."""
        before, now = np.cos(np.pi * np.array([self.age - 1, self.age]) / self.swing)
        return float((before - now) / (before + 1))


class Footwork:
    def __init__(
        self, character: Character, terrain: Terrain, stance: Poses, gait: Gait = ANIMATED
    ) -> None:
        """`stance` is one frame, at the origin and facing along x."""
        self._character, self._terrain, self._feet = character, terrain, list(character.feet)
        pos, rot = (array[0, self._feet] for array in stance.bodies(character))
        self._homes, self._ankles, self._flat = as_complex(pos), pos[:, 2], rot
        self._outward = np.sign(pos[:, 1] - pos[:, 1].mean())
        self._height = float(stance.root_pos[0, 2])
        self._gait = gait
        self._steps: list[_Step] = []  # as of each frame of the last trajectory

    def forget(self) -> None:
        self._steps = []

    def stepped(self, window: Poses, trajectory: Trajectory, elapsed: int) -> Poses | None:
        """`window` with its feet placed for `trajectory`, `elapsed` frames after the last one.

        None where the pace or the ground is not for small steps.
        """
        earlier, self._steps = self._steps, []
        trajectory = Trajectory(*(part[0] for part in trajectory))
        first = len(window.root_pos) - len(trajectory.place) + 1
        now = window[first - 1 : first]
        ground = float(self._terrain.height_at(now.root_pos[0]))
        height = now.root_pos[0, 2] - ground
        if len(self._feet) != 2 or height < _LOWEST * self._height:
            return None
        is_tangling = not self._gait.glides and _glides(
            window.contacts[first:, self._feet], trajectory
        )
        if _is_brisk(trajectory) and not is_tangling:
            return None
        pos, rot = (array[0, self._feet] for array in now.bodies(self._character))
        step = earlier[elapsed] if elapsed < len(earlier) else _seen(now.contacts[0, self._feet])
        turn = rotations.multiply(rot, rotations.inverse(self._flat))
        steps, spots, yaws = self._walk(
            trajectory, step, as_complex(pos), heading_of(turn, "twist")
        )
        heights = self._terrain.height_at(
            np.dstack([as_xy(spots), np.full(spots.shape, ground + _LOWEST)])
        )
        if abs(heights - ground).max() > LEVEL:
            return None
        self._steps = steps

        lifts = self._gait.lift * np.array([one.lifts for one in steps])
        heights = heights + self._ankles + lifts
        fading = _SETTLING ** np.arange(len(steps))[:, None]
        places = np.dstack([as_xy(spots), heights + fading * (pos[:, 2] - heights[0])])
        turns = rotations.multiply(rotations.about_z(yaws), self._flat)
        tilt = rotations.to_exp_map(rotations.multiply(rotations.inverse(turns[0]), rot))
        turns = rotations.multiply(turns, rotations.from_exp_map(fading[..., None] * tilt))
        contacts = window.contacts[first:].copy()
        contacts[:, self._feet] = lifts[1:] < 0.01
        feet = dict(zip(self._feet, places[1:].swapaxes(0, 1), strict=True))
        root_pos = window.root_pos[first:].copy()
        root_pos[:, 2] = ground + self._root_heights(trajectory, steps, height)[1:]
        future = replace(window[first:], root_pos=root_pos, contacts=contacts)
        future = posed(self._character, future, feet, turns[1:], steps=5, keeps_height=True)
        return Poses.join([window[:first], future], axis=0)

    def _root_heights(
        self, trajectory: Trajectory, steps: list[_Step], height: float
    ) -> np.ndarray:
        """Knees bend for stepping. Left to the generator, a long side step sinks into a kneel."""
        heights = [height]
        for step, speed in zip(steps[1:], abs(_own_velocity(trajectory).imag[1:]), strict=True):
            crouch = _CROUCH * (step.age <= step.frames) + _CROUCH_AT_SPEED * speed
            heights.append(heights[-1] + _EASING * (self._height - crouch - heights[-1]))
        return np.array(heights)

    def _walk(
        self, trajectory: Trajectory, step: _Step, spot: np.ndarray, yaw: np.ndarray
    ) -> tuple[list[_Step], np.ndarray, np.ndarray]:
        """For each frame of the trajectory: its step, and where both feet are and point."""
        frames = [(step, spot, yaw)]
        for frame in range(1, len(trajectory.place)):
            step = step._replace(age=step.age + 1)
            if step.age > step.frames:
                step = self._next(trajectory, frame, spot, yaw, step) or step
            if step.age <= step.swing:
                moves, turns = self._to_landings(trajectory, frame, step, spot, yaw)
                shares = (np.arange(2) == step.side) * step.share
                spot, yaw = spot + shares * moves, yaw + shares * turns
            twist = wrapped(yaw - trajectory.facing[frame])
            yaw = yaw + limited(limited(twist, _MOST_TWIST) - twist, 0.15)
            frames.append((step, spot, yaw))
        steps, spots, yaws = zip(*frames, strict=True)
        return list(steps), np.array(spots), np.array(yaws)

    def _next(
        self, trajectory: Trajectory, frame: int, spot: np.ndarray, yaw: np.ndarray, last: _Step
    ) -> _Step | None:
        """The step to begin in this frame, if a foot is enough out of place."""
        speed = abs(trajectory.velocity[frame : frame + _SLOWEST]).max() / CONTROL_RATE
        frames = round(_STRIDE / max(speed, _STRIDE / _SLOWEST))
        step = _Step(0, 1, max(frames, self._gait.quickest))
        moves, turns = self._to_landings(trajectory, frame, step, spot, yaw)
        worth = abs(moves) + _TURN_WORTH * abs(turns)
        follows_on = self._gait.alternates and last.age == last.frames + 1
        side = 1 - last.side if follows_on else int(worth.argmax())
        return step._replace(side=side) if worth.max() > _WORTH_A_STEP else None

    def _to_landings(
        self, trajectory: Trajectory, frame: int, step: _Step, spot: np.ndarray, yaw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each foot would have left to move and turn, if `step` were its own."""
        end = frame - step.age + 1 + step.frames
        over = end + step.swing // 2  # when the body is to be over the foot
        known = min(over, len(trajectory.place) - 1)
        velocity = trajectory.velocity[known] / CONTROL_RATE
        place = trajectory.place[known] + velocity * (over - known)
        facing = trajectory.facing[min(end, known)]
        ahead = np.exp(1j * facing)
        # Side steps open and close, so they need a wider stance for the feet not to meet.
        spare = np.ptp(self._homes.imag) - _NARROWEST
        widening = max(abs((velocity / ahead).imag) * step.frames - spare, 0) / 2
        landing = place + (self._homes + 1j * self._outward * widening) * ahead
        apart = ((landing - spot[::-1]) / ahead).imag * self._outward
        landing = landing + 1j * ahead * self._outward * np.maximum(_NARROWEST - apart, 0)
        return landing - spot, wrapped(facing - yaw)


def _own_velocity(trajectory: Trajectory) -> np.ndarray:
    """Ahead, and to the left."""
    return trajectory.velocity * np.exp(-1j * trajectory.facing)


def _is_brisk(trajectory: Trajectory) -> bool:
    """A gentle start is not yet: its first step is placed, and the generator carries on."""
    own = _own_velocity(trajectory)
    along = own.real / np.where(own.real > 0, _FORWARD, _BACK)
    pace = np.hypot(along, own.imag / _SIDEWAYS)
    return bool(pace[:_LEAD_IN].max() > 1 or pace.max() > _HARD_START)


def _glides(contacts: np.ndarray, trajectory: Trajectory) -> bool:
    """Whether it soon turns further on both feet than legs can twist."""
    is_planted = contacts[:_GLIDE_FRAMES].min(1) > 0.5
    return bool(abs(np.diff(trajectory.facing)[:_GLIDE_FRAMES] @ is_planted) > _GLIDE)


def _seen(contacts: np.ndarray) -> _Step:
    """The step that the generator was in the middle of, if any."""
    return _Step(int(contacts.argmin()), _SLOWEST // 3 if contacts.min() < 0.5 else _SLOWEST + 1)
