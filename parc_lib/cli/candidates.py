"""What `parc generate` and `parc regenerate` share: their flags, and writing the best clips."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from parc_lib.cli.reporting import Report
from parc_lib.cli.summaries import promise_text, score_fields, verdict_text
from parc_lib.errors import ParcError

if TYPE_CHECKING:
    from parc_lib.synthesis.candidates import Candidate

OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to add the best clips to.")]
Moves = Annotated[
    list[str] | None,
    Option(
        metavar="NAME@X,Y", help="A move to make there, such as speed_vault@6,3; repeat for more."
    ),
]
Count = Annotated[int, Option(min=1, help="How many motions to propose.")]
Keep = Annotated[int, Option(min=1, help="How many of the best to write.")]
Extension = Annotated[Literal["npz", "pkl"], Option("--format", help="Ours, or PARC's.")]
Effort = Annotated[float, Option(help="Higher searches harder at obstacles.")]


def write_best(
    ranked: "list[Candidate]",
    keep: int,
    refine: bool,
    out: Path,
    extension: str,
    seed: int,
    report: Report,
) -> "list[Candidate]":
    from parc_lib.dataset.folders import RAW, RAW_MARK
    from parc_lib.formats.files import save_clip
    from parc_lib.motion.casting import character_of
    from parc_lib.storage.whole import write_text_whole
    from parc_lib.synthesis.ranking import RankingWeights, total_cost
    from parc_lib.synthesis.refined import refine_best
    from parc_lib.terrain.flatten import LOST

    take, lines, kept = _unused_take(out, seed), [], []
    best = [(raw, raw) for raw in ranked[:keep]]
    if refine:
        best = refine_best(ranked, keep, character_of(ranked[0].clip))
    for rank, (raw, candidate) in enumerate(best, 1):
        path = out / f"{take}_rank{rank}.{extension}"
        cost = total_cost(candidate.scores, RankingWeights()) + candidate.strain
        save_clip(candidate.clip, path)
        verdict = (verdict_text if refine else promise_text)(candidate.scores)
        missed = [str(one) for one in candidate.missed]
        made = ", ".join([one.name for one in candidate.moves] + [f"not {one}" for one in missed])
        said = "; ".join(filter(None, [verdict, made, *candidate.unmet]))
        lines.append(f"{path}  {candidate.clip.duration:.1f} s, cost {cost:.2f}, {said}")
        fields = {"file": str(path), "frames": candidate.clip.num_frames, "cost": cost}
        fields |= {"moves": [one.name for one in candidate.moves], "missed_moves": missed}
        fields["move_frames"] = [[one.first, one.last] for one in candidate.moves]
        fields["unmet"] = list(candidate.unmet)
        if refine:
            write_text_whole(out / RAW / RAW_MARK, "Datasets skip the raw drafts in this folder.\n")
            save_clip(raw.clip, out / RAW / path.name)
            fields["raw_file"] = str(out / RAW / path.name)
        kept.append(fields | score_fields(candidate.scores))
    good = sum(candidate.scores.promise() == "good" for candidate in ranked)
    lines.append(f"{good} of {len(ranked)} candidates are good drafts.")
    if extension == "pkl" and (terrain := ranked[0].clip.terrain) and terrain.solids:
        lines.append(f"PARC reads only the heights in these files. {LOST}")
    report.finish("\n".join(lines), {"candidates": kept, "generated": len(ranked)})
    return [candidate for _, candidate in best]


def check_arrival(best: "list[Candidate]", out: Path) -> None:
    if not any(candidate.scores.reached for candidate in best):
        nearest = min(candidate.scores.goal_distance for candidate in best)
        raise ParcError(
            f"No candidate reached the goal; the nearest ends {nearest:.2f} m from it. The best "
            f"are in {out}. Try a higher --effort, or another path."
        )


def _unused_take(folder: Path, seed: int) -> str:
    """A prefix that no file there has, so that a second run adds to the first."""
    takes = (f"seed{seed}_take{number}" for number in count(1))
    names = [file.name for pattern in ("seed*", "*/seed*") for file in folder.glob(pattern)]
    return next(take for take in takes if not any(one.startswith(f"{take}_") for one in names))
