"""The tasks as Gymnasium environments. Importing this module registers them.

An observation is exactly what a policy's network gets in `run`, and an action goes through the
same steering and limits as its outputs do. So an imported network drives as it was trained.
"""

import math
from typing import Any

import cv2
import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..controller.policy.fixed_point import INT16_MAX, INT16_MIN, ONE, to_fixed
from ..controller.profile import Profile, load_profile
from ..controller.state import default_state
from ..controller.steering import Steering
from ..controller.util.arrays import Bools, Floats, Frame
from ..controller.util.files import PathLike
from ..firmware_bridge.errors import PilotfishError
from .lab import lab_of
from .training.request import training_seed
from .training.trainer import spec_named

ENVIRONMENTS = {
    "pilotfish/Cable-v0": ("cable", "auv"),
    "pilotfish/CableHover-v0": ("cable", "auv6"),
    "pilotfish/Wall-v0": ("wall", "epuck"),
}
"""Each one's task and default robot."""
PICTURE_PX = 400

Info = dict[str, Any]


class TaskVectorEnv(VectorEnv[Floats, Floats, Any]):
    """All robots step as one batch. Where an episode ends, `info` has the task's measures."""

    def __init__(
        self,
        num_envs: int,
        task: str,
        robot: PathLike | Profile,
        state: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: None = None,
    ) -> None:
        profile = robot if isinstance(robot, Profile) else load_profile(robot)
        if profile.task != task:
            raise PilotfishError(
                f"{profile.name} follows a {profile.task}, but this environment is for the {task} "
                "task. Choose the other environment, or another robot."
            )
        self.policy_spec = spec_named(state or default_state(profile), profile)
        profile = self.policy_spec.profile
        self._lab = lab_of(profile)
        self._steering = Steering(self.policy_spec, (num_envs,))
        self._max_episode_steps = max_episode_steps
        self._autoreset = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self._autoreset, "render_modes": []}
        self.num_envs = num_envs
        self.inputs, self.input_names = self.policy_spec.inputs, self.policy_spec.input_names
        self.single_observation_space = Box(
            INT16_MIN / ONE, INT16_MAX / ONE, (len(self.input_names),), np.float32
        )
        self.single_action_space = Box(-1.0, 1.0, (len(profile.axes),), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        if options:
            raise PilotfishError(f"reset takes no options here, but got {', '.join(options)}.")
        super().reset(seed=seed)
        # Never a seed that `evaluate` and `import` score on.
        world_seed = training_seed(self.np_random)
        self.world = self._lab.usual_world(self.policy_spec.profile, world_seed, (self.num_envs,))
        self._steering.reset()
        self._steps = np.zeros(self.num_envs, np.int64)
        self._ended: Bools = np.zeros(self.num_envs, bool)
        return self._observe(self.world.measure()), {}

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, Info]:
        world = self.world
        world.step(self._steering.drive(self._checked(actions)))
        self._steps += 1
        restarting = self._ended if self._autoreset is AutoresetMode.NEXT_STEP else None
        if restarting is not None and restarting.any():
            self._restart(restarting)
        # Before the reward: a reading that would trip the robot's reflex is itself a failure.
        measurement = world.measure()
        started = self._steps > 0
        rewards = np.where(started, world.reward(), 0.0).astype(np.float64)
        terminated = world.failed & started
        truncated = (self._steps >= (self._max_episode_steps or world.n_steps)) & ~terminated
        self._ended = ended = terminated | truncated
        info: Info = {}
        if ended.any():
            for name, values in world.measures().items():
                info |= {name: np.where(ended, values, 0.0), f"_{name}": ended.copy()}
            if self._autoreset is AutoresetMode.SAME_STEP:
                info = self._final(ended, measurement, info)
                self._restart(ended)
                measurement = np.where(ended[:, None], world.measure(), measurement)
        return self._observe(measurement), rewards, terminated, truncated, info

    def _checked(self, actions: Floats) -> Floats:
        actions = np.asarray(actions, np.float32)
        if actions.shape != self.action_space.shape or np.isnan(actions).any():
            raise PilotfishError(
                f"The actions are {actions!r:.80} of shape {actions.shape}, but each robot takes "
                f"a number for each of {', '.join(self.policy_spec.profile.axes)}."
            )
        return actions

    def _observe(self, measurement: Floats) -> Floats:
        state = to_fixed(self._steering.observe(measurement))
        return np.multiply(state, 1 / ONE, dtype=np.float32, order="C")

    def _restart(self, which: Bools) -> None:
        self.world.reset(which)
        self._steering.reset(which)
        self._steps[which] = 0

    def _final(self, ended: Bools, measurement: Floats, measures: Info) -> Info:
        """The last observations. The robots that go on must not have seen this step twice."""
        memory = self._steering.state.memory
        saved = {name: array.copy(order="K") for name, array in memory.items()}
        observations = self._observe(measurement)
        for name, array in memory.items():
            array[...] = saved[name]
        final = np.full(self.num_envs, None, object)
        for robot in np.flatnonzero(ended):
            final[robot] = observations[robot]
        mask = ended.copy()
        return {"final_obs": final, "_final_obs": mask, "final_info": measures, "_final_info": mask}


class TaskEnv(gymnasium.Env[Floats, Floats]):
    """One robot. On an episode's last step, `info` has the task's measures."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(
        self,
        task: str,
        robot: PathLike | Profile,
        state: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._batch = batch = TaskVectorEnv(1, task, robot, state, AutoresetMode.DISABLED)
        self.policy_spec, self.input_names = batch.policy_spec, batch.input_names
        self.inputs = batch.inputs
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": round(self.policy_spec.sample_rate_hz)}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        return self._batch.reset()[0][0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self._batch.step(np.array([action]))
        measures = {name: float(values[0]) for name, values in info.items() if name[0] != "_"}
        return observation[0], float(reward[0]), bool(terminated[0]), bool(truncated[0]), measures

    def render(self) -> Frame | None:
        """From above, centred on the robot: an arrow for it, and what it follows."""
        if self.render_mode is None:
            return None
        world, middle = self._batch.world, PICTURE_PX // 2
        px_per_m = np.array([1, -1]) * PICTURE_PX / lab_of(self.policy_spec.profile).picture_span_m
        pose = world.pose()[0]
        lines = [np.rint((line - pose[:2]) * px_per_m) + middle for line in world.outline(0)]
        picture = np.full((PICTURE_PX, PICTURE_PX, 3), 255, np.uint8)
        cv2.polylines(picture, [line.astype(np.int32) for line in lines], False, (0, 0, 0), 2)
        x, y = round(15 * math.cos(pose[2])), round(-15 * math.sin(pose[2]))
        tail, tip = (middle - x, middle - y), (middle + x, middle + y)
        cv2.arrowedLine(picture, tail, tip, (220, 60, 0), 2, cv2.LINE_AA, tipLength=0.4)
        return picture


for _id, (_task, _robot) in ENVIRONMENTS.items():
    gymnasium.register(
        _id,
        entry_point=f"{__name__}:TaskEnv",
        vector_entry_point=f"{__name__}:TaskVectorEnv",
        kwargs={"task": _task, "robot": _robot},
    )
