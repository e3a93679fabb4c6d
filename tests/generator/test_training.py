import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import save_clip
from parc_lib.generator.conditions import Conditions
from parc_lib.generator.model import load_generator, read_checkpoint
from parc_lib.generator.starting import prepare_learner
from parc_lib.generator.training import train_generator
from tests.generator.tiny_runs import COMPACT, settings_for, wandering
from tests.motion.sample_clips import standing


def rows(folder="run"):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def files_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*.*") if file.suffix != ".log"}


def test_training_lowers_the_held_out_loss_with_every_term_on():
    every_term = {"use_hf_collision_loss": True, "use_target_loss": True}
    clips = {f"{seed}": replace(wandering(), contacts=np.ones((30, 15))) for seed in range(2)}
    train_generator(settings_for(clips, epochs=8, lr=0.01, **every_term))
    first, *_, last = rows()
    assert last["held_out_loss"] < 0.8 * first["held_out_loss"]
    assert len(last["terms"]) == 14


def test_checkpoints_have_parcs_names_and_the_clips_are_left_alone():
    settings = settings_for({"bare": replace(standing(20), terrain=None), "whole": wandering()})
    before = files_in("clips")
    train_generator(settings.changed(epochs=5, epochs_per_checkpoint=2, iters_per_epoch=1))
    numbered = sorted(file.name for file in Path("run/checkpoints").iterdir())
    assert numbered == ["model_2.ckpt", "model_4.ckpt", "model_5.ckpt"]
    assert read_checkpoint(Path("run/final_model.ckpt"))["training"]["step"] == 5
    assert files_in("clips") == before


@pytest.mark.parametrize("network", [{}, COMPACT | {"optimizer": "muon"}], ids=["paper", "compact"])
def test_a_resumed_run_ends_bit_for_bit_as_an_unbroken_one(network):
    settings = settings_for(epochs=4, epochs_per_checkpoint=2, EMA={"ema_start": 1}, **network)
    train_generator(settings.changed(output_dir="unbroken"))

    def interrupt(row):
        if row["epoch"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_generator(settings, interrupt)
    assert train_generator(settings)["steps_taken"] == 4
    for averaged in (False, True):
        one, other = (load_generator(run, averaged=averaged).network for run in ("run", "unbroken"))
        torch.testing.assert_close(one.state_dict(), other.state_dict(), rtol=0, atol=0)
    assert [row["loss"] for row in rows()] == [row["loss"] for row in rows("unbroken")]


def test_the_average_copies_the_weights_and_then_follows_them():
    ema = {"ema_start": 2, "ema_decay": 0.75, "ema_update_rate": 2}
    learner, weights = prepare_learner(settings_for(EMA=ema, epochs=3)), []
    for _ in range(5):
        learner.learn()
        weights.append(learner.model.network.read_patches.bias.detach().clone())
    expected = 0.75 * weights[1] + 0.25 * weights[3]
    torch.testing.assert_close(learner.average.read_patches.bias, expected, rtol=0, atol=1e-7)


def test_each_condition_is_hidden_as_often_as_its_key_says():
    chances = {"obs_dropout": 0.1, "target_dropout": 0.3, "prev_state_attention_dropout": 0.6}
    chances["prev_state_noise_ind_chance"] = 0.2
    learner, seen = prepare_learner(settings_for(batch_size=600, **chances, **COMPACT)), []
    learner.model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    learner.learn()
    given = seen[0]
    flags = [~given.sees_heightmap, ~given.sees_target, ~given.sees_history, given.history_clean]
    shares = [flag.float().mean().item() for flag in flags]
    assert shares == pytest.approx(list(chances.values()), abs=0.06)


@pytest.mark.parametrize(
    ("values", "flag"),
    [
        ("heightmap", "sees_heightmap"),
        ("target", "sees_target"),
        ("history", "sees_history"),
        ("history", "history_clean"),
    ],
)
def test_a_hidden_condition_cannot_reach_the_paper_networks_prediction(values, flag):
    network = prepare_learner(settings_for()).model.network.eval()
    inputs = [torch.randn(1, 2, 91), torch.randn(1, 31, 31), torch.randn(1, 2), torch.zeros(1)]
    noisy, shown = torch.randn(1, 15, 91), Conditions(*inputs, *[torch.tensor([True])] * 4)

    def matters(given):
        other = replace(given, **{values: 5 + getattr(given, values)})
        first, second = (network(noisy, torch.tensor([3]), one)[0][:, 2:] for one in (given, other))
        return not torch.equal(first, second)

    assert matters(shown)
    assert not matters(replace(shown, **{flag: torch.tensor([False])}))


def test_a_second_run_is_refused_while_the_first_lives():
    settings, refusals = settings_for(epochs=1), []

    def start_another(row):
        with pytest.raises(ParcError, match="Another run is using run") as refusal:
            train_generator(settings)
        refusals.append(refusal)

    train_generator(settings, start_another)
    assert refusals


def test_a_folder_that_holds_other_work_never_surprises(caplog):
    settings = settings_for()
    train_generator(settings)
    before = files_in("run")
    with pytest.raises(InputError, match="holds a run with another d_model"):
        train_generator(settings.changed(d_model=32))
    assert train_generator(settings)["steps_taken"] == 0
    assert "has finished already" in caplog.text
    assert files_in("run") == before

    assert train_generator(settings.changed(epochs=3, lr=0.002))["steps_taken"] == 2
    assert "done with another lr." in caplog.text
    Path("run/latest.ckpt").unlink()
    with pytest.raises(InputError, match="a new run would replace"):
        train_generator(settings)
    going_on = settings.changed(epochs=4, input_model_path="run/checkpoints")
    assert train_generator(going_on)["steps_taken"] == 2


def test_statistics_are_written_once_and_carried_to_the_next_iteration():
    settings = settings_for(sampler_stats_filepath="stats.yaml")
    first = prepare_learner(settings).model
    stored = yaml.safe_load(Path("stats.yaml").read_text())
    assert torch.equal(torch.tensor(stored["std"]), first.std)
    save_clip(standing(40, speed=5), "clips/run/fast.pkl")
    assert torch.equal(prepare_learner(settings).model.mean, first.mean)
    assert not torch.equal(prepare_learner(settings_for()).model.mean, first.mean)
    with pytest.raises(InputError, match=r"stats.yaml has statistics of shape \(15, 91\)"):
        prepare_learner(settings.changed(sequence_duration=1))


def test_the_dataset_is_built_first_where_the_config_asks():
    Path("builder.yaml").write_text("folder_paths: [clips]\nsave_path: lists/motions.yaml")
    built = {"create_dataset_config": "builder.yaml", "motion_lib_file": "lists/motions.yaml"}
    notes = []
    train_generator(settings_for(**built), on_preparing=lambda share, note: notes.append(note))
    assert len(yaml.safe_load(Path("lists/motions.yaml").read_text())["motions"]) == 3
    assert {"listing 0.pkl", "preparing 2.pkl"} <= set(notes)


def test_an_unusable_output_folder_is_refused_before_the_dataset_is_prepared():
    Path("file").touch()
    with pytest.raises(InputError, match="output_dir: cannot write in file"):
        train_generator(settings_for(output_dir="file/run"), on_preparing=pytest.fail)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_or_wandb_costs_only_a_warning(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert train_generator(settings_for(device="cuda:0", use_wandb=True))["steps"] == 4
    assert "no device cuda:0" in caplog.text
    assert "wandb is not installed" in caplog.text


def test_wandb_gets_every_epoch():
    wandb = pytest.importorskip("wandb")
    try:
        train_generator(settings_for(use_wandb=True))
    finally:
        wandb.teardown()
    (record,) = Path("run/wandb").glob("offline-run-*/*.wandb")
    for row in rows():
        assert repr(row["held_out_loss"]).encode() in record.read_bytes()


def test_a_wandb_that_cannot_start_does_not_stop_the_run(monkeypatch, caplog):
    wandb = pytest.importorskip("wandb")

    def refuse(**options):
        raise wandb.errors.UsageError("not logged in")

    monkeypatch.setattr(wandb, "init", refuse)
    assert train_generator(settings_for(use_wandb=True))["steps"] == 4
    assert "not logged in" in caplog.text
