"""The learners' settings. Keys and defaults are those of PARC's agent file, where it has them."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from parc_lib.storage.settings import Settings, setting

_Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=16_384)], ...], Field(max_length=16)]

_NAMED_NETS = {"fc_3layers_2048units": (2048, 1024, 512)}


class NetworkSettings(Settings):
    actor_net: _Layers = setting((2048, 1024, 512), "The actor's hidden layers.")
    critic_net: _Layers = setting((2048, 1024, 512), "The critic's hidden layers.")
    activation: Literal["relu", "silu"] = setting("relu", "Between the layers.")
    action_std: float = setting(0.05, "The first exploration noise, where actions span ±1.", gt=0)
    actor_std_type: Literal["FIXED", "CONSTANT"] = setting(
        "FIXED", "PPO keeps that noise as it is, or learns one value for each action."
    )
    actor_init_output_scale: float = setting(
        0.01, "The actor's last weights start within this.", gt=0
    )
    action_gain: float = setting(1.0, "Multiplies the actor's output, so it learns finer.", gt=0)

    @field_validator("actor_net", "critic_net", mode="before")
    @classmethod
    def _read_parcs_names(cls, net: Any) -> Any:
        if isinstance(net, str) and net not in _NAMED_NETS:
            known = ", ".join(_NAMED_NETS)
            raise ValueError(f"use {known}, or list the widths, such as [512, 256], not '{net}'")
        return _NAMED_NETS[net] if isinstance(net, str) else net


class OptimiserSettings(Settings):
    type: Literal["SGD", "Adam", "SOAP"] = setting("SGD", "SOAP needs the fewest samples.")
    learning_rate: float = setting(5e-5, "The step size.", gt=0)
    momentum: float = setting(0.9, "For SGD.", ge=0, lt=1)
    weight_decay: float = setting(0.0, "Shrinks weights at each step.", ge=0)


class SacSettings(Settings):
    buffer_size: int = setting(100_000, "The latest samples that are kept.", ge=1, le=10**9)
    minibatch: int = setting(512, "Samples in an update.", ge=1, le=2**20)
    samples_per_update: int = setting(256, "New samples for each update.", ge=1)
    actor_every: int = setting(2, "The critics' updates for each of the actor's.", ge=1)
    actor_rate: float = setting(0.15, "The actor's share of the learning rate.", gt=0)
    return_steps: int = setting(3, "Rewards that are summed before the critics guess on.", ge=1)
    target_rate: float = setting(0.3, "How fast the averaged critics follow.", gt=0, le=1)
    temperature: float = setting(0.005, "The first weight of the entropy.", gt=0)
    target_std: float = setting(
        0.07, "That weight is tuned toward the entropy of this much noise.", gt=0, le=0.5
    )


class AgentSettings(Settings):
    agent_name: Literal["PPO", "SAC"] = setting("PPO", "The algorithm.")
    model: NetworkSettings = setting(NetworkSettings(), "The networks.")
    optimizer: OptimiserSettings = setting(OptimiserSettings(), "The optimiser.")
    discount: float = setting(0.99, "How much the next step's value counts.", gt=0, lt=1)
    steps_per_iter: int = setting(32, "Steps of every environment between updates.", ge=1, le=4096)
    batch_size: int = setting(
        4, "A minibatch has this many samples for each environment.", ge=1, le=4096
    )
    norm_obs_clip: float = setting(10.0, "Standardised observations are clipped at this.", gt=0)
    normalizer_samples: int = setting(300_000_000, "Their statistics freeze after this.", ge=1)
    max_grad_norm: float = setting(1000.0, "Gradients are clipped to this length.", gt=0)

    update_epochs: int = setting(5, "PPO's passes over each iteration's samples.", ge=1)
    td_lambda: float = setting(0.95, "Lower trusts the critic more.", ge=0, le=1)
    ppo_clip_ratio: float = setting(0.2, "How far an action's probability may move.", gt=0)
    norm_adv_clip: float = setting(4.0, "Standardised advantages are clipped at this.", gt=0)
    critic_loss_weight: float = setting(10.0, "Scales the critic's loss.", gt=0)
    action_bound_weight: float = setting(10.0, "The cost of mean actions beyond ±1.", ge=0)
    action_entropy_weight: float = setting(0.0, "The reward for exploring more widely.", ge=0)
    action_reg_weight: float = setting(0.0, "The cost of large mean actions.", ge=0)
    target_kl: float | None = setting(
        None, "Adjust the actor's step size so that an iteration changes it this much.", gt=0
    )
    highest_value: float | None = setting(
        None, "PPO clamps the value of what follows a step from 0 to this.", gt=0
    )
    critic_loss_limit: float | None = setting(
        None, "PPO's actor waits while the critic's loss is above this.", gt=0
    )
    sac: SacSettings = setting(SacSettings(), "What only SAC uses.")

    @field_validator("agent_name", mode="before")
    @classmethod
    def _read_parcs_name(cls, name: Any) -> Any:
        return "PPO" if str(name).upper() == "DM_PPO" else name
