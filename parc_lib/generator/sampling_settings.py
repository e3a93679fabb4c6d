"""How a window is denoised. The keys are those of PARC's `mdm_gen`."""

from parc_lib.storage.settings import Settings, setting


class SamplingSettings(Settings):
    use_cfg: bool = setting(True, "Blend a prediction with history and one without.")
    cfg_scale: float = setting(
        0.65,
        "The share without history. Higher obeys the terrain better, and jerks more.",
        ge=0,
        le=1,
    )
    cfg_lowest_level: int = setting(0, "Blend only from this noise level up.", ge=0)
    use_ddim: bool = setting(True, "Take a few deterministic steps, rather than one a noise level.")
    ddim_stride: int = setting(5, "Noise levels between those steps.", ge=1)
    use_prev_state: bool = setting(True, "Give the network the history without noise.")
    prev_state_ind_key: bool = setting(True, "Let the network attend to the history.")
    target_condition_key: bool = setting(True, "Let the network attend to the target.")
    smooth_seams: bool = setting(True, "Fade out any jump between the history and the window.")
