"""Show a population while it grows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parc_lib.synthesis.candidates import Preview
from parc_lib.synthesis.lineage import Lineage
from parc_lib.synthesis.population import Population

_MOST_SHOWN = 64  # candidates
_FRAMES_A_ROUND = 90  # of each candidate, that a round may spend on copying into previews


def grow_in_view(population: Population) -> Iterator[Preview]:
    """Grow it to the end, and yield after each round.

    A preview holds every frame so far. Lest a long path cost its length squared, the poses are
    gathered again only in as many rounds as pay for that.
    """
    preview, progress, rounds_to_wait = None, 0.0, 0
    while population.growing:
        population.grow()
        progress = max(progress, population.progress)  # backing up should not move a progress bar
        rounds_to_wait -= 1
        shown = [one for one in population.lineages if one.stretches][:_MOST_SHOWN]
        if shown and (rounds_to_wait <= 0 or not population.growing):
            preview = _gathered(shown, population.fps)
            rounds_to_wait = preview.body_pos.shape[1] // _FRAMES_A_ROUND
        if preview:
            yield replace(preview, progress=progress)


def _gathered(lineages: list[Lineage], fps: float) -> Preview:
    bodies = lineages[0].stretches[0].body_pos.shape[1]
    shape = len(lineages), max(one.frames for one in lineages), bodies
    body_pos, body_rot = np.empty((*shape, 3), np.float32), np.empty((*shape, 4), np.float32)
    for pos, rot, one in zip(body_pos, body_rot, lineages, strict=True):
        np.concatenate([stretch.body_pos for stretch in one.stretches], out=pos[: one.frames])
        np.concatenate([stretch.body_rot for stretch in one.stretches], out=rot[: one.frames])
        pos[one.frames :], rot[one.frames :] = pos[one.frames - 1], rot[one.frames - 1]
    return Preview(body_pos, body_rot, fps, 0.0)
