"""All that lies between a reading and a command."""

import math
from typing import Any, Self

import numpy as np

from ..firmware_bridge.errors import PilotfishError
from .arrays import Floats, Int16s
from .files import PathLike
from .fixed_point import to_fixed
from .policy import Policy
from .profile import Profile, load_profile
from .states import Status
from .steering import Steering

Command = tuple[float, float]
STOP: Command = (0.0, 0.0)


class Pilot:
    """Drives one robot with one policy. Call `step` at `rate_hz`."""

    def __init__(self, policy: Policy, robot: Profile | None = None) -> None:
        self._policy = policy
        design = policy.design_for(robot)
        self.profile = design.profile
        self.rate_hz = design.sample_rate_hz
        self.steering = Steering(design)
        self.state: Int16s = np.zeros(policy.n_inputs, np.int16)
        """The network's input at the last step."""
        self.notes: dict[str, Any] | None = None
        """Whatever else a log needs to replay the last step."""
        self._last_t_s = self.steering.state.remember("last_t_s", np.full((), -math.inf))
        self._tracker = None
        if self.profile.task == "cable":
            from .vision.tracker import CableTracker  # An e-puck run never loads OpenCV.

            self._tracker = CableTracker(self.profile.camera)

    @property
    def policy(self) -> Policy:
        """May be replaced between steps by one of the same design, with other weights and trim."""
        return self._policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._policy = policy
        self.steering.set_trim(policy.design.trim)

    @classmethod
    def load(cls, path: PathLike, robot: PathLike | Profile | None = None) -> Self:
        """`robot`, a profile or its name, adds that robot's calibration and limits."""
        if robot is not None and not isinstance(robot, Profile):
            robot = load_profile(robot)
        return cls(Policy.load(path), robot)

    def step(self, reading: Any, t: float) -> Command:
        """A frame or the IR readings, and the time in seconds, to two commands in [-1, 1]."""
        return self.act(self.measure(reading), t)

    def measure(self, reading: Any) -> Floats:
        """Where the cable lies in a frame, or the IR readings as floats."""
        if self._tracker is not None:
            return self._tracker.measure(_as_frame(reading))
        return _as_infrared(reading, len(self.profile.ir.angles_deg))

    def act(self, measurement: Floats, t: float, exploration: Floats | None = None) -> Command:
        """`exploration` is added to the network's outputs, before any limit."""
        if not math.isfinite(t):
            raise PilotfishError(f"The time is {t}, but must be a finite number of seconds.")
        return self.command_from_state(self.observe(measurement), t, exploration)

    def observe(self, measurement: Floats) -> Int16s:
        """The float half of `act`, whose last bit may differ between CPUs."""
        return to_fixed(self.steering.observe(measurement))

    def command_from_state(
        self, state: Int16s, t: float, exploration: Floats | None = None
    ) -> Command:
        """The exact half of `act`: from the state on, every machine computes the same bits."""
        self.state = state
        # Calls that come early get a smaller step, so the slew limit holds in real time.
        elapsed_s = t - float(self._last_t_s)
        self._last_t_s[...] = t
        is_early = 0 <= elapsed_s < self.steering.period_s * (1 - 1e-6)
        outputs = self._policy.outputs(state) if self.steering.action_due else None
        if outputs is not None and exploration is not None:
            outputs = outputs + np.asarray(exploration, np.float32)
        first, second = self.steering.drive(outputs, elapsed_s if is_early else None).tolist()
        return first, second

    def note_sent(self, command: Command) -> None:
        """Tell the pilot what the robot really got, if something overrode its command."""
        self.steering.command[...] = command

    def limit(self, wish: Command, after: Command) -> Command:
        """Someone else's command, within the same thrust and slew limits as the policy's."""
        self.note_sent(after)
        first, second = self.steering.limit(np.array(wish, np.float32)).tolist()
        return first, second

    @property
    def status(self) -> str:
        """waiting, tracking, coasting, searching or lost."""
        return _STATUS_NAMES[int(self.steering.state.status)]

    def reset(self) -> None:
        """Forget all earlier readings, as at the start of a run."""
        self.steering.reset()
        if self._tracker is not None:
            self._tracker.reset()

    def save_memory(self) -> dict[str, bytes]:
        """All that `act` remembers."""
        return {name: array.tobytes() for name, array in self.steering.state.memory.items()}

    def restore_memory(self, saved: dict[str, bytes]) -> None:
        memory = self.steering.state.memory
        sizes = {name: array.nbytes for name, array in memory.items()}
        if sizes != {name: len(data) for name, data in saved.items()}:
            raise PilotfishError("This memory was saved by a pilot with another state or robot.")
        for name, array in memory.items():
            array[...] = np.frombuffer(saved[name], array.dtype).reshape(array.shape)


_STATUS_NAMES = {status.value: status.name.lower() for status in Status}


def _as_frame(reading: Any) -> Any:
    frame = np.asarray(reading)
    is_picture = frame.ndim == 2 or (frame.ndim == 3 and frame.shape[2] in (1, 3, 4))
    if frame.dtype != np.uint8 or not is_picture or frame.size == 0:
        raise PilotfishError(
            f"The reading is {frame.dtype} of shape {frame.shape}, but this policy takes a uint8 "
            "frame: grey (height, width) or BGR (height, width, 3)."
        )
    return frame


def _as_infrared(reading: Any, n_sensors: int) -> Floats:
    try:
        values = np.array(reading, np.float64)
        if values.shape == (n_sensors,) and all(map(math.isfinite, values.tolist())):
            return values
    except (TypeError, ValueError):
        pass
    raise PilotfishError(
        f"The reading is {reading!r:.80}, but this policy takes {n_sensors} finite IR values, "
        "in the robot's own sensor order."
    )
