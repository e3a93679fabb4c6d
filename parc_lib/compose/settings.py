"""How courses are composed. Importing this needs neither numba nor torch."""

from parc_lib.storage.settings import Settings, setting


class ComposeSettings(Settings):
    minutes: float = setting(10.0, "About how much motion to try for.", unit="min", gt=0, le=6000)
    seed: int = setting(0, "The same seed and clips give the same set.", ge=0)
    names: tuple[str, ...] = setting(
        (), "New moves. A clip shows one if its file or its folder has that name in it."
    )
    only_named: bool = setting(False, "Leave out all other moves.")
    favoured: tuple[str, ...] = setting((), "Moves that come as often as all others together.")
    held_out_share: float = setting(
        0.05, "Share of the takes, and of the set, kept apart to test on.", ge=0, lt=1
    )
    level_share: float = setting(
        0.25, "Share of the set on level ground: every gait, reaching and getting up.", ge=0, le=1
    )
