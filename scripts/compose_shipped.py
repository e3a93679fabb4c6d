"""Compose the set that the shipped models learn from. It goes on if stopped.

python scripts/compose_shipped.py DATA_FOLDER OUT_FOLDER [SEED, 0]

The data folder is as the generator's model card describes.
"""

import re
import sys
from pathlib import Path
from typing import Any

from parc_lib.compose.settings import ComposeSettings
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.storage.machine import usable_cores

# Each pattern, and what it must leave out.
TAKES = {
    "parkour/*/*.pkl": r"run(3[1-9]|[456]\d)|strides0[135]",  # mirror images of the others
    "mimickit/*.pkl": r"climbing|kong|jump|walk|run|vault",  # in parkour/ already, or loops
    "accad*/*.bvh": r"_[AD](?!0?1_Stand)|Hop|Crouch|Skip",  # no travel
    "cmu/127/*.amc": r"_(21|22|25|28)$",  # a paused hand passes for a hold
    "cmu/16/*.amc": r"_(0[^8]|[12]\d|3[0-4])$",  # standing jumps, and walks with glitches
}
# A set's takes, and its minutes. Climbs and rolls are slow and so drawn seldom; each gets a set.
CLIMBS = {"parkour/*climbing/*.pkl": "^$", "parkour/running/*.pkl": r"run[3-6]\d|loop"}
CLIMBS |= {"parkour/stairs/*0[12].pkl": "^$", "accad/*.bvh": TAKES["accad*/*.bvh"]}
ROLLS = {key: value for key, value in TAKES.items() if "mimickit" not in key}  # from a run alone
SETS: tuple[tuple[dict[str, str], dict[str, Any]], ...] = (
    (TAKES, {"minutes": 130}),
    (CLIMBS, {"minutes": 28, "level_share": 0}),
    (ROLLS, {"minutes": 32, "level_share": 0, "favoured": ["roll"]}),
)


def files_of(data: Path, takes: dict[str, str]) -> list[Path]:
    return [
        file
        for pattern, left_out in takes.items()
        for file in sorted(data.glob(pattern))
        if not re.search(left_out, file.stem)
    ]


def main() -> None:
    data, out = map(Path, sys.argv[1:3])
    for number, (takes, settings) in enumerate(SETS):
        files = files_of(data, takes)
        seed = len(SETS) * int(sys.argv[3] if len(sys.argv) > 3 else 0) + number
        print(compose_dataset(files, out, ComposeSettings(seed=seed, **settings), usable_cores()))


if __name__ == "__main__":
    main()
