"""Perform any clip in physics, starting later after each failure as PARC's recorder does."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames, resample
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.scores import score_clip
from parc_lib.physics.recording import Recording
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.storage.steps import finish
from parc_lib.tracker.attempt import attempt_steps
from parc_lib.tracker.progress import Advance
from parc_lib.tracker.settings import SimulationSettings

_RETRIES = (0.1, 0.2, 0.3, 0.4, 0.5)
_LEAST_LEFT = 2.0  # s after a later start
_CROP_MARGIN = 2.0  # m: the root may stray 0.6, and a limb reaches 1.2 further


def perform(
    clip: Clip,
    character: Character,
    settings: SimulationSettings = SimulationSettings(),
    seed: int = 0,
    threads: int = 0,
    *,
    at_origin: bool = False,
) -> Recording:
    """`perform_steps`, run to its end."""
    return finish(perform_steps(clip, character, settings, seed, threads, at_origin=at_origin))


def perform_steps(
    clip: Clip,
    character: Character,
    settings: SimulationSettings,
    seed: int = 0,
    threads: int = 0,
    *,
    at_origin: bool = False,
) -> Generator[Advance, None, Recording]:
    """The first attempt to reach the end, or else the one that lasted longest. See its `outcome`.

    Only the whole clip is a success. A later start that reaches the end is `partial`.

    With `at_origin`, the first root xy and the ground below it are at 0, as in PARC's recordings.
    Terrain is cropped and moved before simulating, so that the saved file replays bit for bit.
    """
    clip, failures = prepare(clip, character), list[Recording]()
    for fraction in start_fractions(clip, settings.retry):
        first = round(fraction * (clip.num_frames - 1))
        rest = _cropped(at_frames(clip, np.arange(first, clip.num_frames)))
        rest = _at_origin(rest) if at_origin else rest
        recording = yield from attempt_steps(rest, character, settings, seed, fraction, threads)
        assert recording.outcome is not None
        outcome = replace(recording.outcome, whole_frames=clip.num_frames)
        scored = replace(recording.clip, scores=score_clip(recording.clip, character).as_dict())
        recording = replace(recording, clip=scored, outcome=outcome)
        if outcome.success and failures:
            fall = failures[0].summary()
            why = f"From the first frame it failed at frame {fall['frame']}. {fall['cause']}"
            return replace(recording, outcome=replace(outcome, success=False, skipped=why))
        if outcome.success:
            return recording
        failures.append(recording)
    return max(failures, key=lambda failure: failure.clip.num_frames)


def check_performable(clip: Clip, character: Character) -> None:
    # PARC's files name no character, and so all read as the default one.
    if clip.character not in (character.name, Clip.character):
        raise InputError(f"The clip is for the character {clip.character}, not {character.name}.")
    clip.check_character(character)
    if resample(clip, CONTROL_RATE).num_frames < 2:
        raise InputError(
            f"The clip is a single pose. Simulating takes 2 frames or more at {CONTROL_RATE:g} fps."
        )


def prepare(clip: Clip, character: Character) -> Clip:
    """As a tracker needs it: at the control rate, with terrain and contact labels."""
    check_performable(clip, character)
    clip = with_character(replace(resample(clip, CONTROL_RATE), loop=False), character)
    if clip.terrain is None:
        fitted = fit_terrain(clip, character)
        return fitted if clip.contacts is None else replace(fitted, contacts=clip.contacts)
    return label_contacts(clip, character) if clip.contacts is None else clip


def start_fractions(clip: Clip, retry: bool) -> list[float]:
    later = (f for f in _RETRIES if retry and (1 - f) * clip.duration >= _LEAST_LEFT - 1e-9)
    return [0.0, *later]


def _cropped(clip: Clip) -> Clip:
    assert clip.terrain is not None
    return replace(clip, terrain=clip.terrain.crop_around(clip.root_pos, _CROP_MARGIN))


def _at_origin(clip: Clip) -> Clip:
    assert clip.terrain is not None
    terrain, start = clip.terrain, clip.root_pos[0]
    shift = np.array([*start[:2], terrain.height_at(start)], np.float32)
    return replace(
        clip,
        root_pos=clip.root_pos - shift,
        path=None if clip.path is None else clip.path - shift,
        terrain=terrain.shifted(-shift),
    )
