"""Clips that the search is done with in a moment."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import at_frames
from parc_lib.tracker.settings import SimulationSettings
from tests.motion.sample_clips import standing

CASES = Path(__file__).parents[1] / "cases"
FAST = SimulationSettings(tracker="search", effort="fast")


def running(frames=12, first=10):
    return at_frames(load_clip(CASES / "platform_run.npz"), first + np.arange(frames))


def teleporting(frames=9, at=3):
    """Stands, but is 3 m further on from frame `at`, where no body can follow."""
    clip = standing(frames)
    return replace(clip, root_pos=clip.root_pos + np.outer(np.arange(frames) >= at, [3, 0, 0]))
