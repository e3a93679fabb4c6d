"""The learner that the settings name."""

import torch

from parc_lib.tracker.learning.environment import Environment
from parc_lib.tracker.learning.learner import Learner
from parc_lib.tracker.learning.ppo import Ppo
from parc_lib.tracker.learning.sac import Sac
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.training.ranks import ALONE, Ranks


def make_learner(
    environment: Environment,
    settings: AgentSettings,
    device: torch.device,
    seed: int,
    ranks: Ranks = ALONE,
) -> Learner:
    kind = {"PPO": Ppo, "SAC": Sac}[settings.agent_name]
    return kind(environment, settings, device, seed, ranks)
