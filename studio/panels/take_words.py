"""How far a take has come, in words."""

from parc_lib.tracker.progress import Advance
from studio.document.take import Take
from studio.session.session import Session
from studio.widgets.controls import count_of


def state_of(take: Take, session: Session) -> str:
    """One word, or a percentage."""
    if take.is_pending:
        advance = session.simulation.advance if take == session.simulation.running else None
        return f"{advance.fraction:.0%}" if advance else "Waiting"
    if take.request or take.source.problem:
        return "Error"
    if session.takes.is_accepted(take):
        return "In library"
    return {True: "Performed", False: "Failed", None: "Opened"}[take.success]


def describe_waiting(take: Take, session: Session) -> tuple[str, str]:
    """A sentence on a take that has no recording yet, and its tone."""
    simulation, engine = session.simulation, session.engine
    if engine.state == "stopped":
        return "The engine has stopped. Choose Engine ▸ Restart to go on.", "bad"
    if take != simulation.running:
        pending = [one for one in session.project.takes if one.is_pending]
        return f"Waiting behind {count_of(pending.index(take), 'other clip')}.", "muted"
    if any(job.command.queue in ("slow", "background") for job in engine.jobs.values()):
        return "Paused while the engine generates, refines or scores.", "muted"
    if simulation.advance is None:
        return "Preparing the simulator. The first time, this takes a while.", "muted"
    return describe_advance(simulation.advance)


def describe_advance(advance: Advance) -> tuple[str, str]:
    text = f"Performed {advance.clip.duration:.1f} of {advance.reference.duration:.1f} s."
    if advance.start_fraction:
        text += f" The last attempt failed, so this one starts at {advance.start_fraction:.0%}."
    if advance.backups:
        times = {1: "once", 2: "twice"}.get(advance.backups, f"{advance.backups} times")
        text += f" It has fallen and backed up {times}, to try harder."
    return text, "warning" if advance.start_fraction or advance.backups else ""
