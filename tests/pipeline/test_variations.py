from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parc_lib.character.mjcf import load_character
from parc_lib.dataset.listing import list_dataset
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.casting import standing_still, with_character
from parc_lib.motion.clip import PUSHED, Origin
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.vary import vary_dataset
from parc_lib.synthesis.variations import vary
from parc_lib.terrain.heightfield import Terrain
from tests.cases import COURSES
from tests.character.giant import write_giant


def test_a_varied_dataset_is_clean_traceable_and_resumable(tmp_path, character):
    source = tmp_path / "clips" / "platform" / "hop.npz"
    save_clip(replace(load_clip(COURSES / "platform.npz"), terrain=None), source)
    before, out = source.read_bytes(), tmp_path / "clips" / "varied"
    assert vary_dataset([tmp_path / "clips"], out, per_class=2) == {"platform": 2}
    first = {entry.file: entry.file.stat().st_mtime_ns for entry in list_dataset([out])}
    assert vary_dataset([tmp_path / "clips"], out, per_class=3) == {"platform": 3}
    assert all(file.stat().st_mtime_ns == written for file, written in first.items())
    assert source.read_bytes() == before

    clips = [load_clip(entry.file) for entry in list_dataset([out])]
    assert len({float(np.ptp(clip.terrain.heights)) for clip in clips}) == 3
    for clip in clips:
        assert score_clip(clip, character).is_clean(0.04)
        assert clip.origin.settings["source"] == "hop"


def test_a_variation_stays_in_its_folder_with_its_own_character_and_stays_pushed(monkeypatch):
    giant = load_character(write_giant(Path()))
    source = replace(standing_still(giant), terrain=Terrain.flat())
    save_clip(replace(source, origin=Origin(settings={PUSHED: True})), "falls/one.npz")
    Path("falls/here").mkdir()
    monkeypatch.chdir("falls/here")
    monkeypatch.setattr(
        "parc_lib.pipeline.vary.vary", lambda clip, character, *_: with_character(clip, character)
    )
    assert vary_dataset(["../one.npz"], "out", per_class=1) == {"falls": 1}
    made = load_clip("out/falls/variation_0_falls_0000.npz")
    assert made.character == giant.name and made.origin.settings[PUSHED]


@pytest.mark.parametrize(
    ("name", "height"), [("climbing/humanoid_climb00", 2), ("vaulting/humanoid_dash_vault00", 1.1)]
)
def test_a_real_obstacle_is_resized_with_the_hands_still_on_it(data, character, name, height):
    source, rng = load_clip(data / "parkour" / f"{name}.pkl"), np.random.default_rng(1)
    clips = [clip for _ in range(4) if (clip := vary(source, character, rng))]
    assert max(abs(np.ptp(clip.terrain.heights) - height) for clip in clips) > 0.1
    for clip in clips:
        assert clip.contacts[:, list(character.hands)].any()
        assert score_clip(clip, character).contact < 0.02 * clip.contacts.sum()
