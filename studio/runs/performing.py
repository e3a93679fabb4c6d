"""What the engine needs in order to perform a clip as a tracker's run does."""

from pathlib import Path

from parc_lib.formats.files import load_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.storage.yaml_text import read_yaml
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from studio.runs.kinds import BEST, CONFIG, LATEST


def as_in_run(folder: Path, file: Path, motion_class: str) -> tuple[Clip, SimulationSettings]:
    """The clip on the run's terrain, and its latest policy alone in the run's physics."""
    config = read_yaml(folder / CONFIG)
    needed = {key: config[key] for key in ("physics", "gap_classes") if key in config}
    run, clip = TrackerTrainingSettings.parse(needed, folder / CONFIG), load_clip(file)
    if clip.terrain is None:
        clip = resample(clip, CONTROL_RATE)
        clip = fit_terrain(clip, character_of(clip), gaps=motion_class in run.gap_classes)
    policy = folder / (LATEST if (folder / LATEST).exists() else BEST)
    how = SimulationSettings(tracker="policy", policy=policy, retry=False, **dict(run.physics))
    return clip, how
