"""A motion's verdict in words: how promising a draft is, and whether any other clip passes."""

from collections.abc import Sequence
from dataclasses import dataclass

from parc_lib.motion.asked import AskedMove
from parc_lib.motion.verdict import Cause, Scores
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.project import Project
from studio.widgets import theme

FAULT_WORDS = {
    "goal_distance": "Short",
    "goal_clearance": "Too low",
    "max_depth": "Sinks",
    "tunnelling": "Tunnels",
    "longest_float": "Floats",
    "unexplained": "Strays",
    "foot_slide": "Slides",
    "worst_slide": "Skids",
    "overlap": "Tangles",
    "high_jerk_share": "Jerks",
}
CAUSE_WORDS = {Cause.FLIGHT: "Glides", Cause.BALANCE: "Topples", Cause.SLIPPING: "Slips"}
PASS, GOOD, FAIR = "Pass", "Good", "Fair"
WORDS = (PASS, GOOD, FAIR, *FAULT_WORDS.values(), *CAUSE_WORDS.values())

_TONES = {PASS: "good", GOOD: "good", FAIR: "warning"}
_COLOURS = {PASS: theme.GOOD, GOOD: theme.GOOD, FAIR: theme.WARNING}


def colour_of(word: str) -> str:
    return _COLOURS.get(word, theme.BAD)


@dataclass(frozen=True)
class Judgement:
    scores: Scores
    word: str
    sentence: str
    faults: dict[str, str]

    @property
    def tone(self) -> str:
        return _TONES.get(self.word, "bad")


def judge_draft(scores: Scores, depth_limit: float) -> Judgement:
    """Of generated motion that has not been refined, which neither passes nor fails."""
    if faults := scores.draft_faults(depth_limit):
        return _faulted(scores, "A poor draft", faults)
    if scores.promise(depth_limit) == "good":
        return Judgement(scores, GOOD, "A good draft: likely to pass once it is refined.", {})
    worst = f"{scores.worst_unexplained:.1f} m/s² unexplained, {scores.cause.words}"
    return Judgement(scores, FAIR, f"A fair draft: refining has {worst}, to mend.", {})


def judge_finished(scores: Scores) -> Judgement:
    if faults := scores.faults():
        return _faulted(scores, "Fails", faults)
    return Judgement(scores, PASS, "Passes: a body could do it, and it is clean.", {})


def misses_in_words(moves: Sequence[AskedMove], unmet: Sequence[str]) -> str:
    """What a shot asked for, and a motion does not do."""
    lacks = (f"makes no {name.replace('_', ' ')} at ({x:g}, {y:g})" for name, (x, y) in moves)
    return "; ".join([*lacks, *unmet])


def draft_limit(entry: LibraryEntry, source: ClipSource, project: Project) -> float | None:
    """The depth that this version of the entry may reach as a draft. None if it is no draft."""
    is_draft = source is entry.source and entry.origin == "generated"
    return project.weights.depth_limit if is_draft else None


def judge_version(
    entry: LibraryEntry, source: ClipSource | None, project: Project
) -> Judgement | None:
    """None until it has been scored."""
    if source is None or (scores := Scores.from_dict(source.scores)) is None:
        return None
    limit = draft_limit(entry, source, project)
    return judge_finished(scores) if limit is None else judge_draft(scores, limit)


def _faulted(scores: Scores, opening: str, faults: dict[str, str]) -> Judgement:
    first = next(iter(faults))
    word = CAUSE_WORDS[scores.cause] if first == "worst_unexplained" else FAULT_WORDS[first]
    return Judgement(scores, word, f"{opening}: {'; '.join(faults.values())}.", faults)
