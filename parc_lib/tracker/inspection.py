"""What can be measured in a recording, frame by frame. Importing this needs NumPy only."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.verdict import HIGH_JERK
from parc_lib.physics.recording import Recording
from parc_lib.storage.whole import write_whole

CENTRE, REFERENCE_CENTRE = "centre of mass", "reference's centre of mass"
_SATURATED = 0.99  # of a motor's limit
_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Series:
    """Curves of one quantity, with a row for each frame."""

    quantity: str
    unit: str
    names: tuple[str, ...]
    bodies: tuple[int, ...]  # that each curve is about; -1 for the whole character
    values: np.ndarray  # (frames, curves)
    limits: np.ndarray | None = None  # (curves,), either way from zero


@dataclass(frozen=True)
class Moment:
    frame: int
    cause: str


@dataclass(frozen=True)
class Saturation:
    """How often motors reach their limits, if only for one of a frame's substeps."""

    any_motor: float  # the share of frames in which some motor does
    by_motor: dict[str, float]  # each one's own share, the busiest first

    def __str__(self) -> str:
        if not self.any_motor:
            return "No motor reaches its limit."
        motor, share = next(iter(self.by_motor.items()))
        some = f"A motor is at its limit in {_percent(self.any_motor)} of frames"
        return f"{some}, most often {motor} ({_percent(share)})."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


@dataclass(frozen=True, eq=False)
class Inspection:
    """A series is None if the recording lacks what it needs, as PARC's own do."""

    recording: Recording
    body_names: tuple[str, ...]
    body_pos: np.ndarray  # (frames, bodies, 3)
    centre: np.ndarray  # (frames, 3): of mass
    error: Series | None  # in the world, from the same body of the reference
    torque: Series | None
    force: Series | None
    speed: Series | None  # needs two frames
    jerk: Series | None  # needs four

    @property
    def failure(self) -> Moment | None:
        outcome = self.recording.outcome
        if outcome is None or outcome.success or not outcome.cause:
            return None
        return Moment(last := len(self.centre) - 1, outcome.cause + self._strain_at(last))

    def worst(self, first: int = 0, stop: int | None = None) -> Moment | None:
        """Where the bodies are furthest from the reference, or without one, where it jerks most."""
        if self.error:
            frame = first + int(self.error.values[first:stop].mean(1).argmax())
            errors = 100 * self.error.values[frame]
            return Moment(
                frame,
                f"The bodies are {errors.mean():.1f} cm from the reference, and the "
                f"{self.body_names[errors.argmax()]} {errors.max():.1f} cm."
                + self._strain_at(frame),
            )
        if self.jerk:
            frame = first + int(self.jerk.values[first:stop].max(1).argmax())
            jerks = self.jerk.values[frame]
            body = self.body_names[jerks.argmax()]
            return Moment(frame, f"The {body} jerks at {jerks.max() / 1000:.1f} km/s³.")
        return None

    def saturation(self, first: int = 0, stop: int | None = None) -> Saturation | None:
        """None without torques and their limits."""
        if self.torque is None or self.torque.limits is None:
            return None
        at_limit = _at_limit(self.torque.values[first:stop], self.torque.limits)
        shares = zip(self.torque.names, at_limit.mean(0).tolist(), strict=True)
        busiest_first = sorted(shares, key=lambda named: -named[1])
        return Saturation(float(at_limit.any(1).mean()), dict(busiest_first))

    def _strain_at(self, frame: int) -> str:
        if self.torque is None or self.torque.limits is None:
            return ""
        at_limit = _at_limit(self.torque.values[frame], self.torque.limits)
        bodies = np.unique(np.array(self.torque.bodies)[at_limit])
        if not len(bodies):
            return ""
        where = self.body_names[bodies[0]] if len(bodies) == 1 else f"{len(bodies)} joints"
        return f" Torque is at its limit in {'the ' * (len(bodies) == 1)}{where}."


def inspect(recording: Recording, character: Character) -> Inspection:
    clip, reference, forces = recording.clip, recording.reference, recording.forces
    names = tuple(name.replace("_", " ") for name in character.body_names)
    every_body = names, tuple(range(character.num_bodies))
    body_pos, centre = _bodies_and_centre(clip, character)
    centres = {CENTRE: centre}
    error = torque = force = speed = jerk = None
    if reference is not None:
        wanted, centres[REFERENCE_CENTRE] = _bodies_and_centre(reference, character)
        error = Series("error", "m", *every_body, np.linalg.norm(body_pos - wanted, axis=-1))
    if forces is not None:
        torque = _torques(forces.torque, recording.torque_limits, character, names)
        force = Series("force", "N", *every_body, np.linalg.norm(forces.contact_force, axis=-1))
    if clip.num_frames >= 2:
        points = np.concatenate([body_pos, np.stack(list(centres.values()), 1)], 1)
        speeds = np.linalg.norm(np.gradient(points, axis=0), axis=-1) * clip.fps
        owners = (*every_body[1], *[-1] * len(centres))
        speed = Series("speed", "m/s", (*names, *centres), owners, speeds)
    if clip.num_frames >= 4:
        jerks = np.linalg.norm(np.diff(body_pos, 3, axis=0), axis=-1) * clip.fps**3
        # A third difference lies between two frames. Like a force, it goes to the later one.
        jerks = np.pad(jerks, ((2, 1), (0, 0)), "edge")
        jerk = Series("jerk", "m/s³", *every_body, jerks, np.full(len(names), HIGH_JERK))
    return Inspection(recording, names, body_pos, centre, error, torque, force, speed, jerk)


def _at_limit(torque: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return abs(torque) >= _SATURATED * limits


def _bodies_and_centre(clip: Clip, character: Character) -> tuple[np.ndarray, np.ndarray]:
    pos, rot = (part.astype(float) for part in clip.body_poses(character))
    centres = pos + rotations.rotate(rot, character.mass_centres)
    return pos, character.masses @ centres / character.mass


def _torques(
    torque: np.ndarray, limits: np.ndarray | None, character: Character, names: tuple[str, ...]
) -> Series:
    if torque.shape[1] != character.num_dofs:
        raise InputError(
            f"The recording has {torque.shape[1]} motors, but {character.name} has "
            f"{character.num_dofs}."
        )
    bodies = tuple(int(joint) + 1 for joint in character.dof_joints)
    axes = ("xyz"[axis] for axis in abs(character.dof_axes).argmax(1))
    motors = tuple(f"{names[body]} {axis}" for body, axis in zip(bodies, axes, strict=True))
    return Series("torque", "N·m", motors, bodies, torque, limits)


def write_csv(
    inspection: Inspection, path: str | Path, name: str, first: int = 0, stop: int | None = None
) -> None:
    """A row for each frame from `first` to `stop` - 1, and a column for each curve and contact."""
    clip, reference = inspection.recording.clip, inspection.recording.reference
    frames = np.arange(clip.num_frames)
    columns: dict[str, np.ndarray] = {"frame": frames, "time (s)": frames / clip.fps}
    motion = inspection.speed, inspection.jerk
    for series in filter(None, (inspection.error, inspection.torque, inspection.force, *motion)):
        for curve, values in zip(series.names, series.values.T, strict=True):
            columns[f"{series.quantity}: {curve} ({series.unit})"] = values
    if (torque := inspection.torque) and torque.limits is not None:
        for motor, limit in zip(torque.names, torque.limits, strict=True):
            columns[f"torque limit: {motor} ({torque.unit})"] = np.full(len(frames), limit)
    for axis, values in zip("xyz", inspection.centre.T, strict=True):
        columns[f"{CENTRE}: {axis} (m)"] = values
    for kind, source in (("contact", clip), ("labelled contact", reference)):
        if source is not None and source.contacts is not None:
            for body, values in zip(inspection.body_names, source.contacts.T, strict=True):
                columns[f"{kind}: {body}"] = (values > 0.5).astype(int)

    text, label = io.StringIO(), _as_text(name)
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["recording", *columns])
    cells = (values[first:stop].round(_DECIMALS).tolist() for values in columns.values())
    writer.writerows((label, *row) for row in zip(*cells, strict=True))
    with write_whole(path) as stream:
        # Without the byte order mark, Excel garbles the units. A file's name may not be Unicode.
        stream.write(text.getvalue().encode("utf-8-sig", "replace"))


def _as_text(name: str) -> str:
    """A spreadsheet reads a cell as a formula, a number or a date unless it starts as words do."""
    return name if name[:1].isalpha() else f"'{name}"
