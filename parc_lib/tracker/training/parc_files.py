"""PARC's environment and agent files, read into our `env` and `agent` sections and written back."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

import yaml
from pydantic import AfterValidator

from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.stage_config import StageSettings
from parc_lib.storage.whole import write_text_whole
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.tracker.task.settings import TaskSettings

_NO_ISAAC = "since Isaac Gym is not used"
_NO_LIMIT = 1e30


def _only(supported: Any, reason: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if value != supported:
            spelt = yaml.safe_dump(supported).splitlines()[0]
            raise ValueError(f"only {spelt} is supported, since {reason}")
        return value

    return AfterValidator(check)


_Local = Annotated[bool, _only(False, "observations are taken from the root, in its heading")]
_Tracked = Annotated[bool, _only(True, "the root always follows the reference's in the world")]
_Friction = Annotated[float, _only(1, "the simulator's contacts are fixed")]


class _Plane(Settings):
    static_friction: _Friction = 1
    dynamic_friction: _Friction = 1
    restitution: Annotated[float, _only(0, "the simulator's contacts are fixed")] = 0


class _Motions(Settings):
    motion_file: str | None = None  # as text, since its $DATA_DIR matters only if it is used
    min_motion_weight: float = setting(0.01, "As in the task's settings.", gt=0, le=1)

    without_effect: ClassVar = {
        **dict.fromkeys(
            ("heightmap", "terrain_build_mode", "terrain_save_path", "terrains_per_motion"),
            "since each character is alone on its clip's terrain",
        ),
        **dict.fromkeys(
            ("fail_rate_quantiles", "has_motion_classes", "motion_classes"),
            "since clips.json has every clip's class and failure rate",
        ),
    }


class _Environment(TaskSettings):
    failure_focus: float = setting(0.0, "PARC starts anywhere alike.", ge=0, le=1)
    clip_end_is_final: bool = True

    char_file: str | None = None
    dm: _Motions = _Motions()
    plane: _Plane = _Plane()
    control_freq: Annotated[float, _only(30, "recordings have a frame for each step")] = 30
    control_mode: Annotated[str, _only("pd", "the motors are position servos")] = "pd"
    contact_bodies: Annotated[list[Any], _only([], "a fall is told by pose, not by touch")] = []  # noqa: RUF012
    fraction_dm_envs: Annotated[float, _only(1, "every character follows a clip")] = 1
    global_obs: _Local = False
    global_root_height_obs: _Local = False
    root_height_obs: _Local = False
    track_root: _Tracked = True
    track_root_h: _Tracked = True
    rand_reset: Annotated[bool, _only(True, "only trials start at a clip's first frame")] = True
    use_contact_info: Annotated[bool, _only(True, "contacts are always observed")] = True
    pose_termination: Annotated[
        bool, _only(True, "enable_early_termination is the one switch for failures")
    ] = True

    without_effect: ClassVar = {
        **dict.fromkeys(
            ("camera_mode", "debug_visuals", "demo_mode", "ref_char_offset", "start_paused"),
            _NO_ISAAC,
        ),
        **dict.fromkeys(("env_spacing", "env_style", "write_agent_states"), _NO_ISAAC),
        **dict.fromkeys(("sim_freq", "contact_detection_eps"), _NO_ISAAC),
        **dict.fromkeys(
            ("enable_replan_timer_obs", "init_pose", "mgdm", "termination_height"),
            "since every episode starts on a clip, and fails by losing it",
        ),
    }


class _EnvironmentFile(StageSettings):
    env: _Environment
    env_name: Annotated[str, _only("ig_parkour", "tracking is the one task")] = "ig_parkour"

    without_effect: ClassVar = {"sim": _NO_ISAAC}


class _AgentFile(AgentSettings, StageSettings):
    highest_value: float | None = setting(100.0, "PARC's.", gt=0)
    critic_loss_limit: float | None = setting(20.0, "PARC's.", gt=0)

    clip_grad_norm: bool = True
    critic_loss_type: Annotated[str, _only("L2", "the critic's error is squared")] = "L2"
    iters_per_output: int | None = setting(None, "Iterations between trials.", ge=1)
    use_wandb: bool = False

    without_effect: ClassVar = {
        **dict.fromkeys(("debug_log", "exp_name", "project_name"), "since a run is its folder"),
        "iters_per_checkpoint": "since the best and the latest checkpoint are kept",
        "test_episodes": "since a trial performs every clip",
    }


def read_env_file(path: Path) -> dict[str, Any]:
    """What the file says, under the keys of the stage's config."""
    env = _EnvironmentFile.from_config(path).env
    values = env.model_dump(include=set(TaskSettings.model_fields))
    values |= env.dm.model_dump(include={"min_motion_weight"}, exclude_unset=True)
    return {"env": values, "char_file": env.char_file, "dataset_file": env.dm.motion_file}


def read_agent_file(path: Path, num_envs: int) -> dict[str, Any]:
    agent = _AgentFile.from_config(path)
    values = agent.model_dump(include=set(AgentSettings.model_fields))
    if not agent.clip_grad_norm:
        values["max_grad_norm"] = _NO_LIMIT
    told = {"agent": values, "use_wandb": agent.use_wandb}
    if agent.iters_per_output:
        told["samples_per_trial"] = agent.iters_per_output * agent.steps_per_iter * num_envs
    return told


def write_parc_files(env: TaskSettings, agent: AgentSettings, folder: Path) -> None:
    """Under the names that PARC's setup gives to stage 4."""
    text = yaml.safe_dump({"env": env.model_dump(mode="json")}, sort_keys=False)
    write_text_whole(folder / "dm_env.yaml", text)
    write_text_whole(folder / "agent_config.yaml", agent.as_yaml())
