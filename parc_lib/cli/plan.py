"""`parc plan`."""

from parc_lib.cli.options import (
    AstarFile,
    CharacterFile,
    Goal,
    Json,
    Seed,
    Start,
    TerrainFile,
    Via,
    character_in,
    parse_waypoints,
    planner_for,
)
from parc_lib.cli.reporting import Report


def plan(
    file: TerrainFile,
    start: Start,
    goal: Goal,
    via: Via = None,
    astar: AstarFile = None,
    character: CharacterFile = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find the cheapest path over a terrain, by steps and jumps."""
    from parc_lib.formats.files import load_terrain
    from parc_lib.planning.astar import plan_path, warm_up_planner
    from parc_lib.planning.footing import HUMANOID

    waypoints = parse_waypoints(start, via, goal)
    body = character_in(character)
    settings, terrain = planner_for(astar, body), load_terrain(file)
    warm_up_planner(terrain)
    report = Report(as_json)
    route = plan_path(terrain, waypoints, settings, seed, body.height if body else HUMANOID)
    nodes = route.nodes.tolist()
    marks = dict.fromkeys((landing for _, landing in route.jumps), "  landing")
    marks |= dict.fromkeys((takeoff for takeoff, _ in route.jumps), "  take-off")
    lines = [f"{x:8.2f} {y:8.2f} {z:8.2f}{marks.get(k, '')}" for k, (x, y, z) in enumerate(nodes)]
    lines.append(f"{len(nodes)} nodes over {route.length:.1f} m, at a cost of {route.cost:.2f}")
    fields = {"nodes": nodes, "cost": route.cost, "jumps": route.jumps, "length": route.length}
    report.finish("\n".join(lines), fields)
