"""The learner that the settings name."""

import torch

from parc_lib.tracker.learning.environment import Environment
from parc_lib.tracker.learning.learner import Learner
from parc_lib.tracker.learning.ppo import Ppo
from parc_lib.tracker.learning.sac import Sac
from parc_lib.tracker.learning.settings import AgentSettings


def make_learner(
    environment: Environment, settings: AgentSettings, device: torch.device, seed: int
) -> Learner:
    return {"PPO": Ppo, "SAC": Sac}[settings.agent_name](environment, settings, device, seed)
