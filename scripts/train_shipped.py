"""Train the shipped generator again, from the mocap. It resumes if stopped.

python scripts/train_shipped.py PARKOUR_FOLDER LESSONS_FOLDER RUNS_FOLDER

`make_lessons.py` makes the lessons.
"""

import sys
from pathlib import Path

from parc_lib.generator.model import load_generator, save_generator
from parc_lib.generator.settings import load_training_settings
from parc_lib.generator.training import train_generator
from parc_lib.pipeline.vary import vary_dataset

UNAIMED = {"use_aims": False, "aimed_bodies": (), "aims_by_class": {}, "heading_style": "x_axis"}
UNBENT = UNAIMED | {
    "path_bend": 0,
    "speed_surge": 0,
    "target_distance": (1.0, 2.8),
    "future_pos_noise_scale": 0.12,
    "lr_decay_share": 0,
}
MOCAP_ONLY = {
    "layouts_per_clip": 8,
    "future_window_max": 2.5,
    "w_contact_pos": 100,
    "w_contact_vel": 2,
}


def main() -> None:
    mocap, lessons, runs = map(Path, sys.argv[1:])
    vary_dataset([mocap], runs / "variations", per_class=160)
    vary_dataset([mocap], runs / "fewer", per_class=90)
    both, everything = [mocap, runs / "variations"], [mocap, runs / "fewer", lessons]
    stages = [
        UNBENT | MOCAP_ONLY | {"motion_lib_file": [mocap], "epochs": 20},
        UNBENT | {"motion_lib_file": both, "epochs": 38},
        UNAIMED | {"motion_lib_file": both},
        {"motion_lib_file": everything, "lr": 0.0015, "lr_decay_share": 0.75},
    ]
    weights = None
    for number, changes in enumerate(stages, 1):
        folder = runs / f"stage{number}"
        settings = load_training_settings("laptop")
        settings = settings.changed(**changes, output_dir=folder, input_model_path=weights)
        train_generator(settings, lambda row: print(row["step"], row["loss"], flush=True))
        weights = runs / f"stage{number}.ckpt"
        save_generator(load_generator(folder, averaged=number == 2), weights, half=True)
    print(f"The generator is {weights}.")


if __name__ == "__main__":
    main()
