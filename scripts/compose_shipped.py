"""Compose the set that the shipped models learn from. It goes on if stopped.

python scripts/compose_shipped.py DATA_FOLDER OUT_FOLDER [MINUTES, 130] [SEED, 0]

The data folder is as the generator's model card describes.
"""

import os
import re
import sys
from pathlib import Path

from parc_lib.compose.settings import ComposeSettings
from parc_lib.pipeline.compose import compose_dataset

# Each pattern, and what it must leave out.
TAKES = {
    "parkour/*/*.pkl": r"run(3[1-9]|[456]\d)|strides0[135]",  # mirror images of the others
    "mimickit/*.pkl": r"climbing|kong|jump|walk|run|vault",  # in parkour/ already, or loops
    "accad*/*.bvh": r"_[AD](?!0?1_Stand)|Hop|Crouch|Skip",  # no travel
    "cmu/127/*.amc": r"_(21|22|25|28)$",  # a paused hand passes for a hold
    "cmu/16/*.amc": r"_(0[^8]|[12]\d|3[0-4])$",  # standing jumps, and walks with glitches
}


def main() -> None:
    data, out = map(Path, sys.argv[1:3])
    minutes, seed = [*sys.argv[3:], *("130", "0")[len(sys.argv) - 3 :]]
    files = [
        file
        for pattern, left_out in TAKES.items()
        for file in sorted(data.glob(pattern))
        if not re.search(left_out, file.stem)
    ]
    settings = ComposeSettings(minutes=float(minutes), seed=int(seed))
    print(compose_dataset(files, out, settings, os.cpu_count() or 1))


if __name__ == "__main__":
    main()
