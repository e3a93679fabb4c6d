"""`parc eval`."""

from typing import Annotated, Any, Literal

from typer import Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, progress

_COLUMNS = {
    "clips": ("clips", "{:d}"),
    "fwd": ("FWD m", "{:.3f}"),
    "tpl": ("TPL", "{:.1f}"),
    "tcl": ("TCL", "{:.2f}"),
    "hjf_percent": ("%HJF", "{:.2f}"),
    "sound_share": ("sound", "{:.0%}"),
    "clean_share": ("clean", "{:.0%}"),
    "unexplained": ("unexplained", "{:.2f}"),
    "foot_slide": ("slide m/s", "{:.2f}"),
    "diversity": ("diversity m", "{:.2f}"),
}


def evaluate(
    suite: Annotated[
        Literal["paths", "boxes", "skills", "straight"],
        Option(help="paths is the paper's protocol; boxes is PARC's stage 2 terrain."),
    ] = "paths",
    terrains: Annotated[int, Option(min=1, max=100_000, help="The paper uses 100.")] = 20,
    candidates: Annotated[int, Option(min=1, help="Motions on each terrain.")] = 32,
    pruning: Annotated[Literal["off", "on", "both"], Option(help="Which runs to make.")] = "both",
    model: options.ModelFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Measure a generator on seeded terrains that it has not seen."""
    from parc_lib.synthesis.settings import GenerationSettings

    settings = GenerationSettings.parse({"candidates": candidates}, "--candidates")

    from parc_lib.generator.model import load_generator
    from parc_lib.pipeline import evaluation
    from parc_lib.pipeline.suite import make_trial
    from parc_lib.synthesis.generate import warm_up
    from parc_lib.synthesis.refinement.refine import warm_up_refinement

    generator = load_generator(model, device)
    warm_up(generator)
    warm_up_refinement()
    trials = [make_trial(suite, number, seed) for number in range(terrains)]
    report, runs = Report(as_json), {}
    for mode in ("off", "on") if pruning == "both" else (pruning,):
        with progress(f"Pruning {mode}") as show:
            chosen = settings.changed(prune=mode == "on")
            runs[f"pruning_{mode}"] = evaluation.evaluate(
                generator, trials, chosen, seed, lambda done: show(done, "")
            )
    about = {
        "suite": suite,
        "terrains": terrains,
        "candidates": candidates,
        "model": generator.name,
    }
    title = f"{generator.name} on {terrains} '{suite}' terrains, {candidates} candidates each"
    report.finish("\n".join([title, *_table(runs)]), about | runs)


def _table(runs: dict[str, dict[str, Any]]) -> list[str]:
    lines = [" " * 22 + "".join(f"{title:>12}" for title, _ in _COLUMNS.values())]
    for name, run in runs.items():
        for group in ("all", "best", "refined"):
            cells = [
                form.format(run[group][key])
                for key, (_, form) in _COLUMNS.items()
                if key in run[group]
            ]
            label = f"{name.replace('_', ' ')}, {group}"
            lines.append(f"{label:<22}" + "".join(f"{cell:>12}" for cell in cells))
    return [
        *lines,
        "A sound draft is fit to refine, and a clean clip passes. Unexplained is in m/s².",
    ]
