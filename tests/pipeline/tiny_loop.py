"""The smallest loop with every stage. Nothing in it depends on how good the models are."""

from pathlib import Path

from parc_lib.formats.files import load_clip
from parc_lib.physics.recording import fingerprint
from parc_lib.pipeline.loop.settings import LoopSettings

KIN_GEN = {
    "boxes": {"num_boxes": 2, "min_box_h": 0.05, "max_box_h": 0.1},
    "mdm_path": {"mdm_batch_size": 1, "top_k": 1, "max_motion_length": 0.9, "prune": False},
    "opt.num_iters": 2,
    "remove_hesitation": False,
} | dict.fromkeys(("max_pen_loss", "max_contact_loss", "max_total_loss"), 1e9)
TINY = {
    "output_dir": "loop",
    "iterations": 1,
    "motions": 2,
    "starting_motions": 1,
    "rehearsal": 0,
    "workers": 1,
    "evaluation": {"terrains": 0},
    "train_gen": {"epochs": 2, "iters_per_epoch": 1, "batch_size": 2, "test_size": 2, "lr": 1e-5},
    "kin_gen_config": "quick",
    "kin_gen": KIN_GEN,
    "train_tracker": {
        "num_envs": 4,
        "max_samples": 320,
        "samples_per_trial": 64,
        "held_out_every": 0,
        "threads": 1,
        "agent.optimizer": {"type": "Adam", "learning_rate": 1e-5},
    },
    "tracker_leg": 128,
    "record_config": "quick",
}


def tiny(**changes):
    return LoopSettings.parse(TINY | changes)


def clips_in(folder):
    """Every clip that a loop has generated, recorded or added, with a digest of its motion."""
    files = sorted(Path(folder).rglob("*.pkl"))
    return {file.relative_to(folder).as_posix(): fingerprint(load_clip(file)) for file in files}
