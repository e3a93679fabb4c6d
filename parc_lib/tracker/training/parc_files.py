"""PARC's environment and agent files."""

from pathlib import Path

import yaml

from parc_lib.storage.whole import write_text_whole
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.tracker.task.settings import TaskSettings


def write_parc_files(env: TaskSettings, agent: AgentSettings, folder: Path) -> None:
    """Under the names that PARC's setup gives to stage 4."""
    text = yaml.safe_dump({"env": env.model_dump(mode="json")}, sort_keys=False)
    write_text_whole(folder / "dm_env.yaml", text)
    write_text_whole(folder / "agent_config.yaml", agent.as_yaml())
