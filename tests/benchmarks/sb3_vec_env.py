"""The vectorised environments for Stable-Baselines3, which has a vector interface of its own."""

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv


class BatchedVecEnv(VecEnv):
    """BatchedVecEnv("pilotfish/Cable-v0", 256, robot="auv")"""

    def __init__(self, env_id, n_envs, **settings):
        self.batch = batch = gymnasium.make_vec(
            f"pilotfish.tools.gym:{env_id}", n_envs, autoreset_mode="SameStep", **settings
        )
        super().__init__(n_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self):
        seed = self._seeds[0]
        self._reset_seeds()
        return self.batch.reset(seed=seed)[0]

    def step_async(self, actions):
        self._actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        ended = terminated | truncated
        infos = [{} for _ in ended]
        for robot in np.flatnonzero(ended):
            infos[robot]["terminal_observation"] = info["final_obs"][robot]
            infos[robot]["TimeLimit.truncated"] = truncated[robot]
        return observations, rewards.astype(np.float32), ended, infos

    def close(self):
        self.batch.close()

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.batch, attr_name, value)

    def env_method(self, method_name, *args, indices=None, **kwargs):
        raise TypeError("The robots of a batch are not separate environments.")

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False for _ in self._get_indices(indices)]
