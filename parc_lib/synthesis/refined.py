"""Refine the best candidates, and rank them again by how they came out."""

from collections.abc import Sequence

from parc_lib.character.skeleton import Character
from parc_lib.motion.marks import unmet
from parc_lib.motion.recognition import find_moves
from parc_lib.motion.scores import score_clip
from parc_lib.synthesis import candidates
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import RefinementSettings

_SPARES = 3
_RETIMING = RefinementSettings(retime=True)


def refine_best(
    ranked: Sequence[Candidate],
    keep: int,
    character: Character,
    weights: RankingWeights = RankingWeights(),
) -> list[tuple[Candidate, Candidate]]:
    """`keep` pairs of (raw, refined and retimed), best first. More are tried while some fail."""
    pairs: list[tuple[Candidate, Candidate]] = []
    waiting = list(ranked)
    while waiting and len(pairs) < keep + _SPARES:
        raw = waiting.pop(0)
        clip = refine(raw.clip, character, _RETIMING)
        moves = tuple(find_moves(clip, character))
        done = Candidate(
            clip, score_clip(clip, character), moves, unmet(clip, character), raw.strain
        )
        pairs.append((raw, done))
        if done.missed and not raw.missed:
            # Drafts that branched off after the move share it, and would lose it likewise.
            waiting.sort(key=lambda one: one.moves == raw.moves)
        if sum(one.scores.is_clean() and not (one.missed or one.unmet) for _, one in pairs) >= keep:
            break
    order = candidates.ranked([done for _, done in pairs], weights)
    return [pairs[index] for index in order[:keep]]
