"""Sizes, histories and losses, each trained afresh and judged by what it then generates.

python benchmarks/networks.py SET [STEPS, 2000] [FOLDER for the prepared set]

Each changes one thing in the `laptop` preset. No rule helps the candidates.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.starting import prepare_learner
from parc_lib.pipeline.evaluation import summarise
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.settings import GenerationSettings

TERRAINS, BARE = 18, GenerationSettings(candidates=4, prune=False, plant_feet=False)
DESIGNS: dict[str, dict[str, Any]] = {
    "as shipped": {},
    "width 128": {"d_model": 128, "d_hid": 340},
    "width 256, 6 layers": {"d_model": 256, "d_hid": 680, "num_layers": 6},
    "4 frames of history": {"num_prev_states": 4},
    "no terrain or flight loss": {"w_hf": 0, "w_touch": 0, "w_flight": 0},
    "as shipped, another seed": {"seed": 1},  # last, since it prepares the set anew
}


def settings_for(data: str, steps: int, folder: str) -> TrainingSettings:
    given = {"motion_lib_file": data, "epochs": 1, "iters_per_epoch": steps}
    given |= {"output_dir": Path(folder, "run"), "sampler_save_filepath": Path(folder, "bank")}
    return TrainingSettings.from_config("laptop", given)


def measure(job: tuple[str, TrainingSettings]) -> str:
    name, settings = job
    learner, began = prepare_learner(settings.changed(**DESIGNS[name])), time.process_time()
    while learner.step < learner.total_steps:
        learner.learn()
    took, model = time.process_time() - began, learner.model
    model.network.eval()
    trials = [make_trial("skills", number) for number in range(TERRAINS)]
    drafts = [one for trial in trials for one in generate(model, trial.terrain, trial.path, BARE)]
    means = summarise([one.scores for one in drafts])
    scores = "".join(f"{means[key]:13.2f}" for key in ("fwd", "tpl", "foot_slide", "unexplained"))
    return f"{name:28}{took:7.0f}{scores}"


def main(data: str, steps: str = "2000", folder: str | None = None) -> None:
    print(f"{'design':28}{'CPU s':>7}{'FWD':>13}{'TPL':>13}{'slide m/s':>13}{'unexplained':>13}")
    with tempfile.TemporaryDirectory() as scratch:
        settings = settings_for(data, int(steps), folder or scratch)
        for row in map_in_processes(measure, [(one, settings) for one in DESIGNS], usable_cores()):
            print(row, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
