"""`parc eval`."""

from typing import Annotated, Any, Literal

from typer import Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, progress
from parc_lib.errors import InputError
from parc_lib.pipeline.suite_names import Suite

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
_LEGEND = (
    "A sound draft is fit to refine, and a clean clip passes. Unexplained is in m/s².",
    "Our own steering and mending help these figures. Compare only --paper with the paper's.",
)
_DIFFERS = "The terrains differ: the paper's are not published, and these are of the same kind."


def evaluate(
    suite: Annotated[
        Suite,
        Option(help="paths is the paper's kind of terrain; boxes is that of PARC's stage 2."),
    ] = "paths",
    terrains: Annotated[
        int | None, Option(min=1, max=100_000, help="By default 20, or the paper's 100.")
    ] = None,
    candidates: Annotated[int, Option(min=1, help="Motions on each terrain.")] = 32,
    pruning: Annotated[
        Literal["off", "on", "both"] | None, Option(help="Which runs to make; by default both.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Generate and count as the paper does, beside its figures.")
    ] = False,
    model: options.ModelFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Measure a generator on seeded terrains that it has not seen."""
    from parc_lib.synthesis.settings import GenerationSettings

    settings = GenerationSettings.parse({"candidates": candidates}, "--candidates")
    if paper and (suite != "paths" or pruning not in (None, "off")):
        raise InputError("--paper takes only the suite 'paths', and never prunes.")

    from parc_lib.generator.model import load_generator
    from parc_lib.pipeline import evaluation, paper_protocol
    from parc_lib.pipeline.suite import make_trial
    from parc_lib.synthesis.generate import warm_up
    from parc_lib.synthesis.refinement.refine import warm_up_refinement

    generator = load_generator(model, device)
    terrains = terrains or (paper_protocol.TERRAINS if paper else 20)
    trials = [make_trial(suite, number, seed, leave_room=not paper) for number in range(terrains)]
    about = {
        "suite": suite,
        "terrains": terrains,
        "candidates": candidates,
        "model": generator.name,
    }
    title = f"{generator.name} on {terrains} '{suite}' terrains, {candidates} candidates each"
    if paper:
        report = Report(as_json)
        with progress("The paper's protocol") as show:
            row = paper_protocol.evaluate_as_paper(
                generator, trials, candidates, seed, lambda done: show(done, "")
            )
        table = _table({"this generator": row, "the paper": paper_protocol.PUBLISHED})
        fields = {"paper_protocol": row, "published": paper_protocol.PUBLISHED, "note": _DIFFERS}
        report.finish("\n".join([title, *table, _DIFFERS]), about | fields)
        return
    warm_up(generator)
    warm_up_refinement()
    report, runs = Report(as_json), {}
    for mode in ("off", "on") if pruning in (None, "both") else (pruning,):
        with progress(f"Pruning {mode}") as show:
            chosen = settings.changed(prune=mode == "on")
            runs[f"pruning_{mode}"] = evaluation.evaluate(
                generator, trials, chosen, seed, lambda done: show(done, "")
            )
    rows = {
        f"{name.replace('_', ' ')}, {group}": run[group]
        for name, run in runs.items()
        for group in ("all", "best", "refined")
    }
    report.finish("\n".join([title, *_table(rows), *_LEGEND]), about | runs)


def _table(rows: dict[str, dict[str, Any]]) -> list[str]:
    shown = [key for key in _COLUMNS if any(key in row for row in rows.values())]
    lines = [" " * 22 + "".join(f"{_COLUMNS[key][0]:>12}" for key in shown)]
    for label, row in rows.items():
        cells = [_COLUMNS[key][1].format(row[key]) for key in shown if key in row]
        lines.append(f"{label:<22}" + "".join(f"{cell:>12}" for cell in cells))
    return lines
