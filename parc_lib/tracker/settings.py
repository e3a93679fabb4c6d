"""What can be chosen about performing a clip."""

from pathlib import Path
from typing import Literal

from parc_lib.physics.settings import Backend, PhysicsSettings
from parc_lib.storage.settings import setting


class SimulationSettings(PhysicsSettings):
    tracker: Literal["auto", "search", "policy"] = setting(
        "auto",
        "Search needs no training. A policy is instant, but knows only some skills. "
        "Auto tries the policy, then searches around what it proposes.",
    )
    policy: Path | None = setting(None, "A tracker checkpoint or run; by default the shipped one.")
    effort: Literal["fast", "balanced", "thorough"] = setting(
        "balanced", "How hard the search works. More is slower, closer, and gives up later."
    )
    retry: bool = setting(
        True, "After a failure, start again at 10%, 20% … 50% of the clip, while 2 s remain."
    )
    backend: Backend = setting(
        "auto",
        "What simulates the search's rollouts. Auto takes MuJoCo Warp on a CUDA device. "
        "The recording itself always comes from MuJoCo on the CPU.",
        advanced=True,
    )
    search_gpu: int | None = setting(
        None,
        "The number of the CUDA device for those rollouts, from 0; by default the CPU.",
        ge=0,
        le=255,
        advanced=True,
    )

    @property
    def search_device(self) -> str:
        return "cpu" if self.search_gpu is None else f"cuda:{self.search_gpu}"

    @property
    def physics(self) -> PhysicsSettings:
        return PhysicsSettings.within(self)
