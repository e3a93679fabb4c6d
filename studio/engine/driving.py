"""The driven character, which stays in the engine from one command to the next.

The window asks for each frame, so the character pauses whenever the window stops asking.
"""

from collections import deque
from collections.abc import Generator
from typing import TYPE_CHECKING

import numpy as np

from parc_lib.errors import ParcError
from parc_lib.motion.clip import Clip
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.synthesis.trajectory import stopping_distance
from studio.engine.protocol import (
    DriveFrame,
    DriveOn,
    EndRecording,
    Order,
    Pull,
    Shove,
    Stance,
    StartDriving,
)

if TYPE_CHECKING:
    from parc_lib.generator.model import MotionGenerator

FULL_PULL = 1.0  # m from the body at which a drag has the strongest force
SHOVE_SECONDS = 0.2
_REACH_SECONDS = 0.6
_STILL = 0.2  # m/s
_STRIDE = 16  # frames over which a velocity is even


class Seat:
    def __init__(self, command: StartDriving, generator: "MotionGenerator") -> None:
        from parc_lib.character.poses import Poses
        from parc_lib.drive.driver import Driver

        self._driver = Driver(command.terrain, 1, command.settings, generator)
        pose = None
        if (last := command.pose) is not None:
            pose = Poses(last.root_pos, last.root_rot, last.joint_rot, last.contacts)
        self._driver.reset(0, command.xy, command.facing, pose)
        self._trail = deque([self._driver.poses.root_pos[0, :2]] * _STRIDE, _STRIDE)
        self._body_pos = np.zeros((self._driver.character.num_bodies, 3))
        self._push, self._push_frames = (0, np.zeros(3)), 0
        self._is_recording = False

    def step(self, command: DriveOn) -> DriveFrame:
        refusal = ""
        try:
            if command.order:
                self._obey(command.order)
        except ParcError as error:
            refusal = str(error)
        if command.records and not self._is_recording:
            self._driver.start_recording()
            self._is_recording = True
        self._exert(command.push)
        self._driver.step()
        return self.frame(refusal)

    def end_recording(self) -> Clip:
        self._is_recording = False
        return self._driver.stop_recording()

    def frame(self, refusal: str = "") -> DriveFrame:
        driver, pose = self._driver, self._driver.poses
        body_pos, body_rot = (part[0] for part in pose.bodies(driver.character))
        self._body_pos = body_pos
        self._trail.append(body_pos[0, :2])
        clip = Clip(pose.root_pos, pose.root_rot, pose.joint_rot, CONTROL_RATE, pose.contacts)
        push = self._push if self._push_frames else None
        return DriveFrame(
            clip, body_pos, body_rot, driver.status(), self._stance(clip), push, refusal
        )

    def _stance(self, pose: Clip) -> Stance:
        from parc_lib.generator.features import heading_of

        driver, here = self._driver, self._trail[-1]
        velocity = (here - self._trail[0]) * CONTROL_RATE / (_STRIDE - 1)
        speed = float(np.linalg.norm(velocity))
        slide = velocity / speed * stopping_distance(speed) if speed > _STILL else np.zeros(2)
        shift = np.append(slide, -driver.terrain.height_at(pose.root_pos[0]))
        limbs = {
            name: tuple((self._body_pos[driver.character.body(name)] + shift).tolist())
            for name in driver.bodies
        }
        x, y = (here + slide).tolist()
        return Stance((x, y), float(heading_of(pose.root_rot, "twist")[0]), driver.tasks, limbs)

    def _obey(self, order: Order) -> None:
        from parc_lib.drive.guidance import path_to

        driver = self._driver
        if order.task == "location":
            here, root_z = complex(*self._trail[-1]), driver.poses.root_pos[0, 2]
            storey = () if order.storey is None else (order.storey,)
            path = path_to(driver.terrain, here, complex(*order.xy), root_z, *storey)
            length = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1).sum()
            seconds = max(length / order.pace, 0.1)
            driver.set_location(0, (*order.xy, *storey), seconds, order.facing)
        elif order.task == "steering":
            driver.set_steering(0, order.speed, order.heading, order.facing)
        elif order.task == "reaching":
            driver.set_reaching(0, [*order.xy, order.height], _REACH_SECONDS, order.body)
        else:
            driver.hold()

    def _exert(self, push: Pull | Shove | None) -> None:
        """A step at a time, so that what is drawn is what acts."""
        driver, strongest = self._driver, self._driver.settings.max_push
        self._push_frames = max(self._push_frames - 1, 0)
        if isinstance(push, Pull):
            stretch = (push.toward - self._body_pos[push.body]) / FULL_PULL
            force = strongest * stretch / max(float(np.linalg.norm(stretch)), 1)
            self._push, self._push_frames = (push.body, force), 1
        elif isinstance(push, Shove):
            self._push = push.body, strongest * push.direction
            self._push_frames = round(SHOVE_SECONDS * CONTROL_RATE)
        if self._push_frames:
            body, force = self._push
            driver.push(0, driver.character.body_names[body], force, 1 / CONTROL_RATE)


_seats: list[Seat] = []  # one at most


def start(command: StartDriving, generator: "MotionGenerator") -> DriveFrame:
    _seats.clear()
    _seats.append(Seat(command, generator))
    return _seats[0].frame()


def carry_on(command: DriveOn | EndRecording) -> Generator[None, None, DriveFrame | Clip]:
    yield None
    if not _seats:
        raise ParcError("No character is being driven.")
    return _seats[0].step(command) if isinstance(command, DriveOn) else _seats[0].end_recording()
