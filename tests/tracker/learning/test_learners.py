import copy

import numpy as np
import pytest
import torch

from parc_lib.tracker.learning.algorithms import make_learner
from parc_lib.tracker.learning.environment import Transition
from parc_lib.tracker.learning.optimisers import NotFinite
from parc_lib.tracker.learning.ppo import advantages
from parc_lib.tracker.learning.settings import AgentSettings

both = pytest.mark.parametrize("agent", ["PPO", "SAC"])
STEPS = 20


class Balance:
    """A point that runs away from 0, and falls at ±1. The best return is `STEPS`, exactly."""

    observation_size = standardised_size = action_size = 1

    def __init__(self, count=32):
        self.count, self.rng = count, np.random.default_rng(0)

    def reset(self):
        self.x, self.age = self.rng.uniform(-0.3, 0.3, self.count), np.zeros(self.count)
        return self.x[:, None].astype(np.float32)

    def step(self, actions):
        self.x, self.age = 1.3 * self.x + 0.5 * actions[:, 0].clip(-1, 1), self.age + 1
        last, failed = self.x[:, None].astype(np.float32), abs(self.x) > 1
        timed_out = ~failed & (self.age == STEPS)
        ended = failed | timed_out
        self.x[ended], self.age[ended] = self.rng.uniform(-0.3, 0.3, ended.sum()), 0
        rewards = (1 - abs(last[:, 0])).clip(0)
        return Transition(self.x[:, None].astype(np.float32), rewards, failed, timed_out, last)


class OneStep(Balance):
    """Pays 1 and ends: by a fall if it saw +1, by a time-out if -1. It then shows the other."""

    def reset(self):
        self.x = np.resize(np.float32([1, -1]), (self.count, 1))
        return self.x

    def step(self, actions):
        last, self.x = self.x, -self.x
        rewards = np.ones(self.count, np.float32)
        return Transition(self.x, rewards, last[:, 0] > 0, last[:, 0] < 0, last)


def learner_for(environment, agent, seed=0, **changes):
    model = {"actor_net": [16], "critic_net": [32, 32], "action_std": 0.2, "activation": "silu"}
    values = {
        "agent_name": agent,
        "model": model,
        "optimizer": {"type": "Adam", "learning_rate": 0.01},
        "discount": 0.8,
        "steps_per_iter": 8,
        "update_epochs": 3,
        "sac": {"minibatch": 64, "samples_per_update": 32, "target_std": 0.15, "actor_rate": 1},
    }
    settings = AgentSettings.parse(values | changes)
    return make_learner(environment, settings, torch.device("cpu"), seed)


def mean_return(act):
    task = Balance(200)
    seen, alive, total = task.reset(), np.ones(200, bool), 0.0
    for _ in range(STEPS):
        step = task.step(act(seen))
        total += (step.rewards * alive).mean()
        seen, alive = step.observations, alive & ~step.failed
    return total


@both
def test_a_small_task_is_solved_to_its_known_return(agent):
    assert mean_return(lambda x: -2.6 * x) == pytest.approx(STEPS)
    learner = learner_for(Balance(), agent)
    assert mean_return(learner.actor.act) < 0.4 * STEPS
    for _ in range(40):
        learner.iterate()
    assert mean_return(learner.actor.act) > 0.97 * STEPS
    assert learner.samples == 40 * 8 * 32


def test_advantages_match_hand_arithmetic():
    # One environment goes on, one falls in the second step, and one times out there, worth 8.
    rewards = torch.tensor([[1.0, 1, 1], [2, 2, 2], [3, 3, 3]])
    values = torch.tensor([[4.0, 4, 4], [2, 2, 2], [6, 6, 6]])
    next_values = torch.tensor([[2.0, 2, 2], [6, 0, 8], [10, 10, 10]])
    ended = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 0, 0]]).bool()
    # The one-step errors are -2; then 3, 0 and 4; then 2. Each passes a quarter back.
    expected = [[-2 + 3.5 / 4, -2 + 0 / 4, -2 + 4 / 4], [3 + 2 / 4, 0, 4], [2, 2, 2]]
    assert advantages(rewards, values, next_values, ended, 0.5, 0.5).tolist() == expected


@both
def test_a_time_out_keeps_its_value_and_a_fall_loses_it(agent):
    learner = learner_for(OneStep(), agent, discount=0.5)
    for _ in range(25):
        learner.iterate()
    seen = np.float32([[1], [-1]])
    inputs = [learner.actor.normaliser(torch.from_numpy(seen))]
    inputs += [torch.from_numpy(learner.actor.act(seen))] * (agent == "SAC")
    sums = learner.critic(*inputs).detach().flatten()[:2] / (1 - 0.5)
    assert sums.tolist() == pytest.approx([1, 1 / (1 - 0.5)], abs=0.1)


@pytest.mark.parametrize(("target_std", "rises"), [(0.5, True), (0.01, False)])
def test_the_temperature_follows_the_missing_entropy(target_std, rises):
    learner = learner_for(Balance(), "SAC", sac={"target_std": target_std, "minibatch": 32})
    assert (learner.iterate()["temperature"] > learner.settings.sac.temperature) == rises


def test_the_rate_follows_target_kl_and_the_actor_waits_for_a_poor_critic():
    eager, wary = (learner_for(Balance(), "PPO", target_kl=kl) for kl in (100, 1e-9))
    assert eager.iterate()["learning_rate"] > 0.01 > wary.iterate()["learning_rate"]
    waiting = learner_for(Balance(), "PPO", critic_loss_limit=1e-6)
    before = copy.deepcopy(waiting.weights())
    waiting.iterate()
    assert torch.equal(waiting.actor.network[0].weight, before["actor"]["network.0.weight"])
    assert not torch.equal(waiting.critic[0].weight, before["critic"]["0.weight"])


@both
def test_a_restored_learner_goes_on_bit_for_bit(agent):
    soap = {"type": "SOAP", "learning_rate": 0.01}
    first = learner_for(OneStep(), agent, optimizer=soap)
    first.iterate()
    second = learner_for(OneStep(), agent, seed=1, optimizer=soap)
    second.restore(copy.deepcopy(first.state()))
    second.recall(first.memory())
    first.iterate()
    second.iterate()
    torch.testing.assert_close(first.weights(), second.weights(), rtol=0, atol=0)


@both
@pytest.mark.parametrize(
    ("field", "cause"), [("rewards", "a reward"), ("last_observations", "an observation")]
)
def test_what_is_not_finite_is_named(agent, field, cause):
    task = Balance()
    learner, step = learner_for(task, agent), task.step
    task.step = lambda actions: step(actions)._replace(**{field: np.full(32, np.nan)})
    with pytest.raises(NotFinite, match=cause):
        learner.iterate()


@both
@pytest.mark.parametrize("activation", ["relu", "silu"])
def test_the_frozen_actor_acts_as_the_live_one(agent, activation):
    model = {"actor_net": [8, 8], "critic_net": [8], "activation": activation}
    model |= {"action_gain": 0.7, "actor_init_output_scale": 2}
    learner = learner_for(Balance(), agent, model=model, norm_obs_clip=2)
    learner.iterate()
    seen = np.linspace(-3, 3, 50, dtype=np.float32)[:, None]
    actions = learner.actor.act(seen)
    assert np.ptp(actions) > 0.05
    assert learner.actor.frozen()(seen) == pytest.approx(actions, abs=1e-5)
