"""What each of two ranks goes through, in one launch. It leaves what it saw in `rank<k>.pt`."""

import atexit
import os
import signal
import threading
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from parc_lib.errors import ParcError
from parc_lib.generator import training
from parc_lib.generator.learner import Learner
from parc_lib.generator.settings import TrainingSettings
from parc_lib.tracker.learning.networks import Normaliser
from parc_lib.tracker.training import run
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.training.ranks import Ranks
from parc_lib.training.shared_run import open_shared_run


@atexit.register  # before the ranks join, so that it runs after they part
def list_threads():
    names = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
    Path(f"threads{ranks.rank}").write_text("".join(names))


ranks = Ranks.joined()
ROWS = torch.randn(2, 5, 3, generator=torch.Generator().manual_seed(0)) * 3 + 1


def watched(module, name, train, settings, on_prepared=lambda _: None, on_report=None):
    """The run's summary or error, what it trained, and how often this rank saved."""
    prepare, made = getattr(module, name), []

    def keep(*given):
        made.append(prepare(*given))
        on_prepared(made[0])
        return made[0]

    with patch.object(module, name, keep), patch("torch.save", wraps=torch.save) as save:
        try:
            result = train(settings, on_report)
        except ParcError as error:
            result = str(error)
    return {"result": result, "saves": save.call_count}, made[0] if made else None


def generator(out, on_prepared=lambda _: None, **changes):
    settings = TrainingSettings.from_config("generator.yaml", {"output_dir": out, **changes})
    seen, learner = watched(
        training, "prepare_learner", training.train_generator, settings, on_prepared
    )
    return seen | ({"weights": learner.model.network.state_dict()} if learner else {})


def tracker(out, agent, on_prepared=lambda _: None, on_report=None):
    changes = {"output_dir": out, "agent.agent_name": agent}
    settings = TrackerTrainingSettings.from_config("tracker.yaml", changes)
    seen, trainee = watched(
        run, "prepare_trainee", run.train_tracker, settings, on_prepared, on_report
    )
    streams = [rng.random() for rng in (trainee.task.rng, trainee.learner.rng)]
    return seen | {"state": trainee.learner.state(), "streams": streams, "step": trainee.step}


def on_second_rank(owner, name, call, change):
    """Pass the result of that call of a method through `change`."""
    method, calls = getattr(owner, name), iter(range(10**6))

    def changed(*given, **named):
        result = method(*given, **named)
        return change(result) if ranks.rank == 1 and next(calls) == call else result

    setattr(owner, name, changed)


def terminated(result):
    os.kill(os.getpid(), signal.SIGTERM)
    return result


def pause_until_it_has_saved(row):
    def lift():
        while before.stat().st_nlink > 1:
            time.sleep(0.01)
        Path("paused/pause").rename("paused/was-paused")

    if row["step"] == 1:
        Path("paused/pause").touch()
        # A second name shows when the file is replaced. Its inode number could be used again.
        (before := Path("before.ckpt")).hardlink_to("paused/latest.ckpt")
        threading.Thread(target=lift, daemon=True).start()


def nan_reward(trainee):
    on_second_rank(trainee.task, "step", 70, lambda step: step._replace(rewards=step[1] * np.nan))


def nan_gradient(trainee):
    on_second_rank(trainee.learner.critic, "forward", 1, lambda values: values * np.nan)


def nan_loss(learner: Learner):
    on_second_rank(learner, "_terms", 1, lambda terms: {k: v * np.nan for k, v in terms.items()})


def preparing():
    def look():
        if ranks.is_first:
            time.sleep(0.3)
            Path("list").touch()
        return Path("list").exists()

    with open_shared_run(Path("prepared")) as shared:
        # A mean needs both ranks at once.
        mean = shared.prepare(lambda: ranks.mean(torch.tensor(2.0 * ranks.rank)), writes=False)
        return mean.item(), shared.prepare(look)


def main():
    normaliser = Normaliser(3, 10.0)
    normaliser.update(ROWS[ranks.rank], ranks)
    seen = {"rows": ROWS, "normaliser": normaliser.state_dict(), "generator": generator("whole")}
    seen["signalled"] = generator("broken", lambda one: on_second_rank(one, "learn", 0, terminated))
    seen["resumed"] = generator("broken")
    seen["nan loss"], seen["uneven"] = generator("nan", nan_loss), generator("odd", batch_size=3)
    for agent, spoil in (("PPO", nan_reward), ("SAC", nan_gradient)):
        stop = lambda _row, agent=agent: Path(agent, "stop").touch()  # noqa: E731
        seen[f"{agent} stopped"] = tracker(agent, agent, on_report=stop)
        seen[f"{agent} resumed"] = tracker(agent, agent)
        seen[f"{agent} spoilt"] = tracker(f"{agent}-spoilt", agent, spoil)
    seen["paused"] = tracker("paused", "PPO", on_report=pause_until_it_has_saved)
    seen["preparing"] = preparing()
    torch.save(seen, f"rank{ranks.rank}.pt")


main()
