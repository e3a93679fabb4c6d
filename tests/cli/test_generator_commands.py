from pathlib import Path

from parc_lib.formats.files import save_clip
from tests.motion.sample_clips import standing

TINY_RUN = (
    "{epochs: 2, iters_per_epoch: 2, batch_size: 2, test_size: 2, d_model: 16, num_layers: 1}"
)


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
