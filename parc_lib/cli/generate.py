"""`parc generate`."""

from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, progress
from parc_lib.cli.summaries import promise_text, score_fields, verdict_text
from parc_lib.errors import ParcError


def generate(
    file: options.TerrainFile,
    start: options.Start,
    goal: options.Goal,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to add the best clips to.")],
    via: options.Via = None,
    move: Annotated[
        list[str] | None,
        Option(
            metavar="NAME@X,Y",
            help="A move to make there, such as speed_vault@6,3; repeat for more.",
        ),
    ] = None,
    candidates: Annotated[int, Option(min=1, help="How many motions to propose.")] = 32,
    keep: Annotated[int, Option(min=1, help="How many of the best to write.")] = 3,
    extension: Annotated[
        Literal["npz", "pkl"], Option("--format", help="Ours, or PARC's.")
    ] = "npz",
    refine: Annotated[
        bool, Option("--refine", help="Refine and retime the kept clips; the raw go in DIR/raw.")
    ] = False,
    effort: Annotated[float, Option(help="Higher searches harder at obstacles.")] = 1.0,
    speed: Annotated[
        float | None, Option(help="m/s on level ground, 0.3 to 5; by default a run.")
    ] = None,
    stand: Annotated[bool, Option("--stand", help="Start from a stand, and end in one.")] = False,
    model: options.ModelFile = None,
    character_file: options.CharacterFile = None,
    astar: options.AstarFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Plan a path, generate motions along it and write the best."""
    from parc_lib.dataset.folders import RAW, RAW_MARK
    from parc_lib.formats.files import load_terrain, save_clip
    from parc_lib.motion.asked import AskedMove
    from parc_lib.planning.astar import plan_path, warm_up_planner
    from parc_lib.storage.whole import write_text_whole
    from parc_lib.synthesis.ranking import RankingWeights, total_cost
    from parc_lib.synthesis.settings import GenerationSettings

    waypoints = options.parse_waypoints(start, via, goal)
    asked = [AskedMove.parse(text) for text in move or ()]
    options_given = {"candidates": candidates, "effort": effort, "speed": speed}
    settings = GenerationSettings.parse(
        options_given | {"stand_at_ends": stand}, "--candidates, --effort or --speed"
    )
    character = options.character_in(character_file)
    planner, weights = options.planner_for(astar, character), RankingWeights()
    terrain = load_terrain(file)
    options.check_folder("--out", out)

    # Importing torch takes seconds, which a mistyped flag should not have to wait for.
    from parc_lib.generator.model import load_generator
    from parc_lib.synthesis.generate import generate as generate_candidates
    from parc_lib.synthesis.generate import warm_up
    from parc_lib.synthesis.refined import refine_best
    from parc_lib.synthesis.refinement.refine import warm_up_refinement

    generator = load_generator(model, device)
    warm_up(generator)
    warm_up_planner()
    if refine:
        warm_up_refinement()
    report = Report(as_json)
    route = plan_path(terrain, waypoints, planner, seed)
    with progress("Generating") as show:
        ranked = generate_candidates(
            generator,
            terrain,
            route.nodes,
            settings=settings,
            seed=seed,
            weights=weights,
            moves=asked,
            character=character,
            on_preview=lambda preview: show(preview.progress, ""),
        )

    take, lines, kept = _unused_take(out, seed), [], []
    best = [(raw, raw) for raw in ranked[:keep]]
    if refine:
        best = refine_best(ranked, keep, character or generator.character, weights)
    for rank, (raw, candidate) in enumerate(best, 1):
        path, cost = out / f"{take}_rank{rank}.{extension}", total_cost(candidate.scores, weights)
        save_clip(candidate.clip, path)
        duration = candidate.clip.duration
        verdict = (verdict_text if refine else promise_text)(candidate.scores)
        lines.append(f"{path}  {duration:.1f} s, cost {cost:.2f}, {verdict}")
        missed = [str(one) for one in candidate.missed]
        if made := [one.name for one in candidate.moves] + [f"not {one}" for one in missed]:
            lines[-1] += f"; {', '.join(made)}"
        fields = {"file": str(path), "frames": candidate.clip.num_frames, "cost": cost}
        fields |= {"moves": [one.name for one in candidate.moves], "missed_moves": missed}
        fields["move_frames"] = [[one.first, one.last] for one in candidate.moves]
        if refine:
            write_text_whole(out / RAW / RAW_MARK, "Datasets skip the raw drafts in this folder.\n")
            save_clip(raw.clip, out / RAW / path.name)
            fields["raw_file"] = str(out / RAW / path.name)
        kept.append(fields | score_fields(candidate.scores))
    good = sum(candidate.scores.promise() == "good" for candidate in ranked)
    lines.append(f"{good} of {len(ranked)} candidates are good drafts.")
    report.finish("\n".join(lines), {"candidates": kept, "generated": len(ranked)})
    if not any(candidate.scores.reached for _, candidate in best):
        nearest = min(candidate.scores.goal_distance for _, candidate in best)
        raise ParcError(
            f"No candidate reached the goal; the nearest ends {nearest:.2f} m from it. The best "
            f"are in {out}. Try a higher --effort, or another path."
        )


def _unused_take(folder: Path, seed: int) -> str:
    """A prefix that no file there has, so that a second run adds to the first."""
    takes = (f"seed{seed}_take{number}" for number in count(1))
    names = [file.name for pattern in ("seed*", "*/seed*") for file in folder.glob(pattern)]
    return next(take for take in takes if not any(one.startswith(f"{take}_") for one in names))
