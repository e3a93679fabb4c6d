"""How far a character is from its goal."""

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.drive.goals import Reaching, Steering
from parc_lib.drive.pilot import Pilot
from parc_lib.generator.features import heading_of
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.synthesis.trajectory import as_complex


def mean_velocity(pilot: Pilot) -> complex:
    travel = as_complex(pilot.recent[-1].root_pos - pilot.recent[0].root_pos)[0]
    return complex(travel * CONTROL_RATE / (len(pilot.recent) - 1))


def errors_of(pilot: Pilot, character: Character) -> dict[str, float]:
    """As `Status` describes them."""
    if pilot.is_recovering:
        return {"height_deficit_m": max(pilot.height_deficit, 0.0)}
    goal, velocity = pilot.goal, mean_velocity(pilot)
    headings = heading_of(Poses.join(list(pilot.recent), axis=0).root_rot, "twist")
    turn = np.angle(np.exp(1j * (headings - goal.facing)).sum())
    errors = {"facing_deg": float(np.degrees(abs(turn)))}
    if isinstance(goal, Steering):
        miss = velocity - goal.speed * np.exp(1j * goal.heading)
        return {
            "speed_m_s": abs(abs(velocity) - goal.speed),
            "velocity_m_s": float(abs(miss)),
        } | errors
    errors = {"location_m": abs(complex(*pilot.xy) - complex(*goal.xy))} | errors
    if isinstance(goal, Reaching):
        place = pilot.pose.bodies(character)[0][0, character.body(goal.body)]
        return {"reach_m": float(np.linalg.norm(place - goal.point))} | errors
    return errors | {"speed_m_s": abs(velocity)}
