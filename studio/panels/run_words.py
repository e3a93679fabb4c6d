"""How runs, counts and lengths of time are put in words."""

from parc_lib.render import palette
from parc_lib.storage.run_status import RunStatus
from studio.runs.kinds import ISAAC, epoch_of
from studio.runs.run import Run, Stamp
from studio.session.monitor import Monitor
from studio.widgets.controls import as_title, count_of

_COLOURS = (palette.PATH, palette.SIDES["right"], *palette.GHOSTS)
_TONES = {"running": "good", "paused": "warning", "stopping": "warning", "crashed": "bad"}


def short(number: float, digits: int = 3) -> str:
    """Such as 0.0123, 812 or 1.25 M."""
    for size, letter in ((1e9, " G"), (1e6, " M"), (1e3, " k")):
        if 0.9995 * size <= abs(number) < 999.5 * size:
            return f"{number / size:.{digits}g}{letter}".replace("-", "−")
    return f"{number:.{digits}g}".replace("-", "−")


def lasting(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds:.0f} s"


def state_of(status: RunStatus) -> str:
    return "Failed" if status.state == "crashed" else status.state.capitalize()


def tone_of(status: RunStatus) -> str:
    return _TONES.get(status.state, "muted")


def progress_of(status: RunStatus) -> str:
    if not status.samples:
        return status.note if status.is_alive else ""
    total = f" of {short(status.total_samples)}" if status.total_samples > status.samples else ""
    words = [f"{short(status.samples)}{total} samples"]
    if status.state == "running":
        words.append(f"{status.samples_per_second:,.0f} samples/s")
    if status.state != "finished" and (left := status.seconds_left):
        words.append(f"{lasting(left)} left")
    return ", ".join(words)


def summary_of(run: Run) -> str:
    """How far it has come. A loop counts stages, not samples."""
    if run.loop is None:
        is_exported = run.kind is ISAAC and run.status.state == "finished"
        return progress_of(run.status) or f"Exported to {run.folder}" * is_exported
    if waiting := len(run.loop.awaiting):
        return f"{count_of(waiting, 'clip')} to review"
    stages = [(one.number, stage) for one in run.loop.iterations for stage in one.stages]
    left = [(number, stage) for number, stage in stages if stage.state != "done"]
    if not left:
        return f"{len(stages)} stages in {lasting(sum(stage.seconds for _, stage in stages))}"
    number, stage = left[0]
    return f"{iteration_name(number)}: {', '.join(filter(None, [stage.title.lower(), stage.note]))}"


def iteration_name(number: int) -> str:
    return f"Iteration {number}" if number else "Start"


def colour_of(run: Run, monitor: Monitor) -> str | None:
    """Of its curves, if they are shown."""
    return _COLOURS[monitor.shown.index(run)] if run in monitor.shown else None


def checkpoint_name(checkpoint: Stamp) -> str:
    epoch = epoch_of(checkpoint.file)
    return f"Epoch {epoch:,}" if epoch else as_title(checkpoint.file.stem)
