"""Samples a second of the shipped architecture, augmentation, losses and optimiser included.

Run it with a folder of clips, or with none to use the starter library.
"""

import sys
import tempfile

from parc_lib.generator.settings import load_training_settings
from parc_lib.generator.training import train_generator
from parc_lib.storage.shipped import PRESETS


def main() -> None:
    data = sys.argv[1] if len(sys.argv) > 1 else PRESETS / "starter"
    with tempfile.TemporaryDirectory() as folder:
        settings = load_training_settings("laptop").changed(
            motion_lib_file=data, output_dir=folder, epochs=4, iters_per_epoch=25
        )
        rows = []
        train_generator(settings, rows.append)
    speeds = [row["samples_per_second"] for row in rows[1:]]  # the first epoch warms up
    print(f"{sum(speeds) / len(speeds):.0f} samples/s at batch {settings.batch_size}")


if __name__ == "__main__":
    main()
