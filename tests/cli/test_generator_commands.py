from pathlib import Path

import numpy as np

from parc_lib.formats.files import load_clip, save_clip
from tests.motion.sample_clips import standing

TINY_RUN = """
architecture: compact
sequence_duration: 0.4
features: {frame_components: [ROOT_POS, ROOT_ROT, KEY_POS, JOINT_ROT, CONTACTS]}
d_model: 16
num_layers: 1
epochs: 2
iters_per_epoch: 2
batch_size: 2
test_size: 2
"""


def test_train_gen_trains_on_the_given_clips_and_reports_on_stderr(parc):
    Path("tiny.yaml").write_text(TINY_RUN)
    for speed in (1, 2):
        save_clip(standing(40, speed=speed), f"clips/glide/{speed}.npz")
    flags = "train-gen", "--config", "tiny.yaml", "--data", "clips", "--seed", 1
    first = parc.json(*flags, "--out", "first run")
    assert first["steps"] == 4
    assert Path(first["model"]).resolve().is_relative_to(Path("first run").resolve())

    status, out, err = parc.run(*flags, "--out", "second", "--from", first["model"])
    assert status == 0
    assert "step 2 of 4" in err
    assert "step 2 of 4" not in out


def test_train_gen_names_an_unknown_preset_or_missing_data(parc):
    assert "laptop" in parc.error("train-gen", "--config", "desktop")
    assert "nowhere" in parc.error("train-gen", "--config", "laptop", "--data", "nowhere")


def test_generate_writes_its_best_and_a_second_run_adds_the_same_again(parc):
    parc.json("terrain", "flat", "--out", "flat.npz")
    flags = "generate", "flat.npz", "--start", "2,2", "--goal", "4,2", "--out", "mes clips [1]"
    flags += "--candidates", 3, "--keep", 2, "--format", "pkl", "--seed", 5
    first, second = (parc.json(*flags)["candidates"] for _ in range(2))
    assert len(list(Path("mes clips [1]").glob("*.pkl"))) == 4
    order = [(not one["clean"], not one["reached"], one["cost"]) for one in first]
    assert order == sorted(order)
    for one, again in zip(first, second, strict=True):
        clip = load_clip(one["file"])
        assert (clip.origin.kind, clip.origin.seed) == ("generated", 5)
        np.testing.assert_array_equal(load_clip(again["file"]).root_pos, clip.root_pos)
        rescored = parc.json("score", one["file"])
        for name in ("penetration", "contact", "goal_distance"):
            np.testing.assert_allclose(rescored[name], one[name], rtol=0.01, atol=1e-3)


def test_generate_leaves_nothing_behind_when_it_cannot_start(parc):
    parc.json("terrain", "flat", "--out", "flat.npz")
    flags = "generate", "flat.npz", "--start", "2,2", "--out", "clips"
    assert "off the terrain" in parc.error(*flags, "--goal", "40,2")
    assert "none.ckpt" in parc.error(*flags, "--goal", "4,2", "--model", "none.ckpt")
    assert not Path("clips").exists()
