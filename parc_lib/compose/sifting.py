"""Refine a composed clip, and keep the parts of it that a body could perform."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from parc_lib.character.skeleton import Character
from parc_lib.motion import verdict
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.editing import trim
from parc_lib.motion.misfit import measure_flaws
from parc_lib.motion.scores import score_clip
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import RefinementSettings

_SHORTEST, _AROUND = 50, 9  # frames
_MOST_MOVED = 0.25  # m, the bodies' mean in one frame: beyond it, this is another motion
_QUICK = RefinementSettings(num_iters=24)
# In the order of `measure_flaws`.
_LIMITS = verdict.MAX_DEPTH, verdict.MAX_TUNNELLING, verdict.FLOATING_GAP, np.inf
_MORE = (
    verdict.MAX_WORST_SLIDE,
    verdict.MAX_OVERLAP,
    verdict.HIGH_JERK,
    verdict.MAX_WORST_UNEXPLAINED,
)


def possible_parts(clip: Clip, character: Character) -> list[Clip]:
    refined = refine(clip, character, _QUICK)
    moved = refined.body_poses(character)[0] - clip.body_poses(character)[0]
    is_flawed = (measure_flaws(refined, character) > _LIMITS + _MORE).any(1)
    is_flawed |= np.linalg.norm(moved, axis=-1).mean(1) > _MOST_MOVED
    spans = runs_of(maximum_filter1d(is_flawed.astype(int), _AROUND) == 0)
    parts = [trim(refined, start, stop) for start, stop in spans if stop - start >= _SHORTEST]
    return [part for part in parts if score_clip(part, character).is_clean()]
