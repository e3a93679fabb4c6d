import logging
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from parc_lib.errors import InputError
from parc_lib.storage.shipped import RESOURCES
from parc_lib.tracker.checkpoint import load_checkpoint
from parc_lib.tracker.training.parc_files import write_parc_files
from parc_lib.tracker.training.settings import TrackerTrainingSettings


def read(config="", **files):
    for name, text in files.items():
        Path(f"{name}.yaml").write_text(text)
        config += f"\n{name}_config: {name}.yaml"
    Path("config.yaml").write_text(config)
    return TrackerTrainingSettings.from_config("config.yaml")


def test_parcs_three_files_load_and_are_our_paper_preset(data, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    shutil.copytree(data / "parc/configs", "checkout/data/configs")
    file = "checkout/data/configs/parc_3_tracker_default.yaml"
    theirs = TrackerTrainingSettings.from_config(file, check=False)
    assert theirs.output_dir.is_relative_to(tmp_path) and theirs.use_wandb
    assert "env.camera_mode" in caplog.text and "test_episodes has no effect" in caplog.text
    ours = TrackerTrainingSettings.from_config("paper")
    assert (theirs.agent, theirs.samples_per_trial) == (ours.agent, ours.samples_per_trial)
    spelt_out = {"key_bodies", "contact_weights", "joint_err_w", "pose_termination_dist"}
    assert {key for key, value in ours.env if value != getattr(theirs.env, key)} == spelt_out

    stand_ins = TrackerTrainingSettings.from_config(shutil.copy(file, "alone.yaml"), check=False)
    assert (stand_ins.env, stand_ins.agent) == (ours.env, ours.agent)


def test_the_configs_own_keys_go_before_those_of_the_files():
    Path("clips").mkdir()
    settings = read(
        "in_model_file: None\nnum_envs: 10\nenv: {pose_w: 2}\nagent: {model: {action_std: 0.2}}",
        env="env: {pose_w: 3, vel_w: 4, dm: {min_motion_weight: 0.5, motion_file: clips}}",
        agent="model: {actor_net: [7]}\nclip_grad_norm: false\niters_per_output: 2",
    )
    assert (settings.env.pose_w, settings.env.vel_w, settings.env.min_motion_weight) == (2, 4, 0.5)
    assert (settings.agent.model.action_std, settings.agent.model.actor_net) == (0.2, (7,))
    assert (settings.in_model_file, settings.dataset_file) == (None, (Path("clips"),))
    assert settings.agent.max_grad_norm > 1e20 and settings.samples_per_trial == 2 * 32 * 10
    assert read(settings.as_yaml()) == settings


@pytest.mark.parametrize("preset", ["quick", "laptop", "large"])
def test_a_preset_sees_and_acts_as_the_shipped_policy_does(preset, character):
    shipped = load_checkpoint(RESOURCES / "tracker" / "parkour.ckpt", character).senses
    ours = TrackerTrainingSettings.from_config(preset).env
    assert {key: getattr(ours, key) for key, _ in shipped} == dict(shipped)


def test_the_files_that_a_run_writes_for_parc_read_back():
    ours = TrackerTrainingSettings.from_config("laptop")
    write_parc_files(ours.env, ours.agent, Path())
    again = read("env_config: dm_env.yaml\nagent_config: agent_config.yaml")
    assert (again.env, again.agent) == (ours.env, ours.agent)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"env": "env: {control_freq: 60}"}, "env.yaml: env.control_freq: only 30 is supported"),
        ({"env": "env: {global_obs: true}"}, "global_obs: only false is supported, since"),
        ({"env": "env: {plane: {restitution: 1}}"}, "env.plane.restitution: only 0"),
        ({"env": "env: {pose_v: 1}"}, "nearest known one is 'pose_w'"),
        ({"env": "pose_w: 1"}, "it belongs under 'env'"),
        ({"agent": "agent_name: AWR"}, "agent.yaml: agent_name: input should be 'PPO' or 'SAC'"),
        ({"agent": "model: {actor_net: cnn}"}, "use fc_3layers_2048units, or list the widths"),
        ({"agent": "critic_loss_type: L1"}, "only L2 is supported"),
        ({"config": "env_config: gone.yaml"}, "env_config: gone.yaml does not exist"),
        ({"config": "env_confg: env.yaml"}, "nearest known one is 'env_config'"),
        ({"config": "env: {mirror: true}"}, "mirror needs 'observation: compact'"),
        ({"config": "env: {mirror: true, observation: compact, ray_num_left: 1}"}, "to be equal"),
        ({"config": "env: {tar_obs_steps: [1, -2]}"}, "env.tar_obs_steps.1"),
        ({"config": f"env: {{tar_obs_steps: [{2**63 - 1}]}}"}, "env.tar_obs_steps.0"),
        ({"config": "agent: {model: {critic_net: [0]}}"}, "agent.model.critic_net.0"),
        ({"config": "held_out_every: 1"}, "would hold out every clip"),
        (
            {"config": "env: {pose_w: 0, vel_w: 0, root_pos_w: 0, root_vel_w: 0, key_pos_w: 0}"},
            "nothing to learn",
        ),
    ],
)
def test_what_cannot_be_done_is_explained(files, cause):
    with pytest.raises(InputError, match=cause):
        read(**files)


def test_the_settings_need_neither_torch_nor_numba_nor_mujoco():
    code = "import sys, parc_lib.tracker.training.settings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "mujoco"} & set(loaded)
