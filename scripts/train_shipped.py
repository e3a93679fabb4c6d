"""Train the shipped generator again, from a folder of the parkour clips. It resumes if stopped.

python scripts/train_shipped.py PARKOUR_FOLDER RUNS_FOLDER
"""

import sys
from pathlib import Path

from parc_lib.generator.model import load_generator, save_generator
from parc_lib.generator.settings import load_training_settings
from parc_lib.generator.training import train_generator
from parc_lib.pipeline.vary import vary_dataset

UNBENT = {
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
    mocap, runs = map(Path, sys.argv[1:])
    vary_dataset([mocap], runs / "variations", per_class=160)
    both = [mocap, runs / "variations"]
    stages = [
        UNBENT | MOCAP_ONLY | {"motion_lib_file": [mocap], "epochs": 20},
        UNBENT | {"motion_lib_file": both, "epochs": 38},
        {"motion_lib_file": both},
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
