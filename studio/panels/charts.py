"""What each of the inspector's plots shows, for all bodies or for one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.render import palette
from parc_lib.tracker.inspection import CENTRE, Inspection, Series
from studio.widgets import theme

_AXIS_COLOURS = (theme.BAD, theme.GOOD, palette.CURSOR)


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    values: np.ndarray  # (frames,)
    colour: str
    is_faint: bool = False  # one of many, of which only the highest is read out


@dataclass(frozen=True, eq=False)
class Chart:
    unit: str
    decimals: int
    curves: list[Curve]
    limits: tuple[float, ...] = ()
    limit_sets_range: bool = True  # or else a limit shows only if a curve comes near it
    faint_opacity: float = 0.55

    def readout(self, frame: int) -> list[tuple[str, str]]:
        """The colour of each curve that is read out, with its name and value."""
        read = [curve for curve in self.curves if not curve.is_faint]
        if faint := [curve for curve in self.curves if curve.is_faint]:
            highest = max(faint, key=lambda curve: curve.values[frame])
            read += [highest] * bool(highest.values[frame] > 0)
        values = (f"{c.values[frame]:z,.{self.decimals}f}".replace("-", "−") for c in read)
        return [(c.colour, f"{c.name} {v} {self.unit}") for c, v in zip(read, values, strict=True)]


@dataclass(frozen=True)
class Topic:
    title: str
    tip: str
    series: Callable[[Inspection], Series | None]
    chart: Callable[[Series, Character, int | None], Chart | str]  # or why there is none
    without: str  # what to say if there is no series


def _colour(character: Character, body: int) -> str:
    return palette.SIDES[character.sides[body]]


def _by_body(series: Series, character: Character, body: int | None, scale: float) -> list[Curve]:
    return [
        Curve(name, scale * values, _colour(character, owner), is_faint=body is None)
        for name, owner, values in zip(series.names, series.bodies, series.values.T, strict=True)
        if body in (None, owner)
    ]


def _error(series: Series, character: Character, body: int | None) -> Chart:
    mean = Curve("mean", 100 * series.values.mean(1), theme.TEXT)
    return Chart("cm", 1, [*_by_body(series, character, body, 100), mean])


def _torque(series: Series, character: Character, body: int | None) -> Chart | str:
    owners, limits = np.array(series.bodies), series.limits
    if limits is None:
        return "The recording does not say what its torque limits were."
    if body is None:
        shares = 100 * abs(series.values) / limits
        names = dict(zip(series.bodies, (n.rpartition(" ")[0] for n in series.names), strict=True))
        curves = [
            Curve(name, shares[:, owners == owner].max(1), _colour(character, owner), True)
            for owner, name in names.items()
        ]
        mean = Curve("mean", np.mean([curve.values for curve in curves], 0), theme.TEXT)
        return Chart("%", 0, [*curves, mean], (100,), faint_opacity=0.25)
    if not len(motors := np.flatnonzero(owners == body)):
        return "No motor turns this body."
    curves = [
        Curve(axis := series.names[m][-1], series.values[:, m], _AXIS_COLOURS["xyz".index(axis)])
        for m in motors
    ]
    return Chart(series.unit, 0, curves, tuple(np.unique([limits[motors], -limits[motors]])))


def _force(series: Series, character: Character, body: int | None) -> Chart:
    curves = _by_body(series, character, body, 1)
    if body is None:
        curves.insert(0, Curve("sum", series.values.sum(1), theme.DISABLED))
        return Chart(series.unit, 0, curves, faint_opacity=0.9)
    return Chart(series.unit, 0, curves)


def _speed(series: Series, character: Character, body: int | None) -> Chart:
    if body is not None:
        return Chart(series.unit, 2, _by_body(series, character, body, 1))
    own, *wanted = series.values.T[series.names.index(CENTRE) :]
    references = [Curve("reference", values, palette.GHOSTS[0]) for values in wanted]
    return Chart(series.unit, 2, [Curve(CENTRE, own, palette.CENTRE), *references])


def _jerk(series: Series, character: Character, body: int | None) -> Chart:
    limits = () if series.limits is None else (series.limits[0] / 1000,)
    return Chart("km/s³", 1, _by_body(series, character, body, 1e-3), limits, False)


TOPICS = (
    Topic(
        "Tracking error",
        "How far each body is from the same body of the reference, in the world.",
        lambda found: found.error,
        _error,
        "The file holds no reference to compare with.",
    ),
    Topic(
        "Torque",
        "Each joint's busiest motor, as a share of its limit. For one body, the torque about each "
        "of its axes. The dashed line is the limit.",
        lambda found: found.torque,
        _torque,
        "The file holds no torques.",
    ),
    Topic(
        "Contact force",
        "How hard the terrain pushes on each body, on average over a frame.",
        lambda found: found.force,
        _force,
        "The file holds no forces. Its contacts are in the timeline.",
    ),
    Topic(
        "Speed",
        "Of the centre of mass and the reference's, or of one body.",
        lambda found: found.speed,
        _speed,
        "A speed takes two frames.",
    ),
    Topic(
        "Jerk",
        "How abruptly each body's acceleration changes. The dashed line, if a body comes near it, "
        "is the most in PARC's motion capture.",
        lambda found: found.jerk,
        _jerk,
        "A jerk takes four frames.",
    ),
)
