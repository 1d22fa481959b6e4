"""Time to a useful policy, beside Stable-Baselines3's PPO on our Gymnasium environments.

Each side has one core, so its CPU time is its wall time. Imports and scoring are not counted.
Our search starts from a hand-made policy, which misses the score; PPO starts from random weights.
Arguments: the most seconds for one PPO run, then the scenarios.
"""

import sys
import time
from typing import NamedTuple

import cmaes  # noqa: F401 (so that our first training does not load it)
import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

from pilotfish.controller.policy.fixed_point import ONE, to_fixed
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import Profile, load_profile
from pilotfish.tools.lab import lab_of
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.scoring import score, score_network
from tests.benchmarks.sb3_vec_env import BatchedVecEnv
from tests.benchmarks.timing import Spread, figure, verdict

SEEDS = range(5)
SHARES = (0.02, 0.04, 0.06, 0.1, 0.14, 0.2, 0.3, 0.4, 0.6, 1.0)
"""Of our default training, which is stopped there as by Ctrl-C, and scored."""
FIRST_CHECK_S, CHECK_GROWTH = 3.0, 1.2
"""PPO is scored whenever its time has grown by this factor."""
PAST_TARGET = 1.1
"""PPO is cut off this far past the target ratio, or at the limit in `main`."""


class Race(NamedTuple):
    env_id: str
    profile: Profile
    least: dict[str, float]
    most: dict[str, float]
    n_envs: int
    gamma: float
    log_std: float
    """These three are tuned PPO's, as far as they differ between the tasks."""

    def is_won(self, measures):
        return all(measures[name].mean() >= bound for name, bound in self.least.items()) and all(
            measures[name].mean() <= bound for name, bound in self.most.items()
        )


RACES = {
    "survey": Race(
        "pilotfish/Cable-v0",
        load_profile("auv").replace(control={"cruise_m_per_s": 1.5}),
        {"speed_m_per_s": 0.7},
        {"lost": 0.02},
        n_envs=256,
        gamma=0.97,
        log_std=-1,
    ),
    "course": Race(
        "pilotfish/Wall-v0",
        load_profile("epuck"),
        {"speed_m_per_s": 0.1, "in_band": 0.8},
        {"collided": 0.03},
        n_envs=512,
        gamma=0.95,
        log_std=-1.5,
    ),
}


def our_seconds(race, seed):
    """Of the shortest training that reaches the score."""
    train = next(iter(lab_of(race.profile).methods.values()))
    for share in SHARES:
        started_s = time.process_time()
        policy = train(Request(race.profile, seed), lambda done, _, share=share: done < share)
        elapsed_s = time.process_time() - started_s
        if race.is_won(score(policy)):
            return elapsed_s
    sys.exit(f"With seed {seed}, our training never reaches the score.")


def default_ppo(race, seed):
    env = gymnasium.make(f"pilotfish.tools.gym:{race.env_id}", robot=race.profile)
    return PPO("MlpPolicy", env, seed=seed, device="cpu")


def tuned_ppo(race, seed):
    env = BatchedVecEnv(race.env_id, race.n_envs, robot=race.profile)
    return PPO(
        "MlpPolicy",
        VecNormalize(env, norm_obs=False, gamma=race.gamma),
        learning_rate=3e-3,
        n_steps=32,
        batch_size=1024,
        n_epochs=4,
        gamma=race.gamma,
        policy_kwargs={"net_arch": [24, 24], "log_std_init": race.log_std},
        seed=seed,
        device="cpu",
    )


class Referee(BaseCallback):
    """Stops the clock to score PPO's deterministic policy, and ends the run when it is decided."""

    def __init__(self, race, limit_s):
        super().__init__()
        self._race, self._limit_s = race, limit_s
        self._started_s, self._check_at_s = time.process_time(), min(FIRST_CHECK_S, limit_s)
        self.elapsed_s, self.won, self.measures = 0.0, False, {}

    def _on_rollout_start(self):
        self.elapsed_s = time.process_time() - self._started_s
        if self.elapsed_s >= self._check_at_s:
            self._check_at_s = min(CHECK_GROWTH * self.elapsed_s, self._limit_s)
            profile = self._race.profile
            spec = PolicySpec(profile, lab_of(profile).default_state)
            self.measures = score_network(spec, self._decide)
            self.won = self._race.is_won(self.measures)
            self._started_s = time.process_time() - self.elapsed_s

    def _on_step(self):
        return not self.won and self.elapsed_s < self._limit_s

    def _decide(self, features):
        policy = self.model.policy
        with torch.no_grad():
            state = torch.tensor(to_fixed(features) / ONE, dtype=torch.float32)
            return policy.action_net(policy.mlp_extractor.policy_net(state)).numpy()


def ppo_result(make_ppo, race, seed, limit_s):
    referee = Referee(race, limit_s)
    make_ppo(race, seed).learn(10**12, referee)
    return referee


def describe(result, race):
    measures = (f"{name} {result.measures[name].mean():.3f}" for name in race.least | race.most)
    outcome = "won" if result.won else "cut off"
    return f"{outcome} at {figure(result.elapsed_s)} s ({', '.join(measures)})"


def run(name, limit_s):
    race = RACES[name]
    peers = {"PPO, tuned and vectorised": (tuned_ppo, 20), "PPO, defaults": (default_ppo, 150)}
    print(f"{name}: at least {race.least}, at most {race.most}")
    ours_s, results = [], {peer: [] for peer in peers}
    for seed in SEEDS:
        ours_s.append(our_seconds(race, seed))
        print(f"  seed {seed}: ours {figure(ours_s[-1])} s", end="")
        for peer, (make_ppo, target) in peers.items():
            cut_off_s = min(PAST_TARGET * target * ours_s[-1], limit_s)
            if seed and limit_s < target * min(ours_s) / 2 and not results[peer][0].won:
                continue  # More seeds would only repeat a bound that is far from the target.
            results[peer].append(ppo_result(make_ppo, race, seed, cut_off_s))
            print(f"; {peer} {describe(results[peer][-1], race)}", end="", flush=True)
        print()
    for peer, (_, target) in peers.items():
        theirs_s = [result.elapsed_s for result in results[peer]]
        ratio = Spread.of(np.divide(theirs_s, ours_s[: len(theirs_s)]))
        n_cut = sum(not result.won for result in results[peer])
        undecided = ratio.median < target and n_cut > len(theirs_s) / 2
        print(
            f"time to a policy on {name}: {Spread.of(ours_s).text('s')}; {peer}: "
            f"{'at least ' if n_cut else ''}{ratio.text()}, {n_cut} of {len(theirs_s)} cut off; "
            f"target {target}×: {'not shown' if undecided else verdict(ratio.median >= target)}"
        )


def main(limit_s=100, *names):
    torch.set_num_threads(1)
    for name in names or RACES:
        run(name, float(limit_s))


if __name__ == "__main__":
    main(*sys.argv[1:])
