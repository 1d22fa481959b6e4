"""All that lies between a reading and a command."""

import math
from typing import Any, Self

import numpy as np

from ..firmware_bridge.errors import PilotfishError
from .call_rate import CallRate
from .interfaces import Command
from .policy.fit import why_unable
from .policy.fixed_point import to_fixed
from .policy.policy import Policy
from .policy.spec import PolicySpec
from .profile import Profile, load_profile
from .registry import task_of
from .state import Status
from .steering import Steering
from .util.arrays import Floats, Int16s
from .util.files import PathLike


class Pilot:
    """Drives one robot with one policy. Call `step` at `rate_hz`."""

    def __init__(
        self, policy: Policy, robot: Profile | None = None, *, spec: PolicySpec | None = None
    ) -> None:
        """`spec` is taken as it is, in place of `robot`: a replay repeats what once ran."""
        self._policy = policy
        if spec is None:
            policy.require_fit(robot)
            spec = policy.spec_for(robot)
        self.profile = spec.profile
        self.rate_hz = spec.sample_rate_hz
        self.steering = Steering(spec)
        self.state: Int16s = np.zeros(policy.n_inputs, np.int16)
        """The network's input at the last step."""
        self.measurement: Floats = np.zeros(0)
        """What it last acted on."""
        self.notes: dict[str, Any] | None = None
        """Whatever else a log needs to replay the last step."""
        self._last_t_s = self.steering.state.remember("last_t_s", np.full((), -math.inf))
        self.checks_use = True
        """Whether a wrong rate or kind of reading is an error. `run` has faults for those."""
        self._call_rate = CallRate(self.rate_hz)
        self.task = task_of(self.profile)
        self.axes = self.profile.axes
        """The names of a command's values, in order."""
        self.measurer = self.task.measurer(self.profile)

    @property
    def policy(self) -> Policy:
        """May be replaced between steps by one of the same spec, with other weights and trim."""
        return self._policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        ours, theirs = self.steering.spec, policy.spec
        problem = why_unable(theirs.profile, self.profile)
        for name in ("state", "sample_rate_hz", "samples_per_action", "actions"):
            if not problem and getattr(theirs, name) != getattr(ours, name):
                problem = f"has the {name} {getattr(theirs, name)}, not {getattr(ours, name)}"
        if problem:
            raise PilotfishError(f"{policy.source} {problem}. Load a new Pilot with it instead.")
        self._policy = policy
        self.steering.set_trim(policy.spec.trim)

    @classmethod
    def load(
        cls, path: PathLike, robot: PathLike | Profile | None = None, insist: bool = False
    ) -> Self:
        """`robot`, a profile or its name, adds that robot's calibration and limits.

        A policy that failed its task in simulation is refused, unless `insist`.
        """
        if robot is not None and not isinstance(robot, Profile):
            robot = load_profile(robot)
        policy = Policy.load(path)
        if not insist:
            policy.require_able("pass insist=True")
        return cls(policy, robot)

    def step(self, reading: Any, t: float, **others: Any) -> Command:
        """Readings and the time in seconds, to a command. Further sensors go by their names."""
        return self.act(self.measure(reading, **others), t)

    def measure(self, reading: Any, **others: Any) -> Floats:
        """The task's measurement, such as where a line lies in a frame."""
        first, *sensors = self.task.sensors
        names = [sensor.name for sensor in sensors]
        needed = [sensor.name for sensor in sensors if not sensor.is_optional]
        allowed = {*names, *(sensor.name for sensor in self.task.unused_sensors)}
        if not set(needed) <= others.keys() <= allowed:
            optional = ", ".join(name for name in names if name not in needed)
            raise PilotfishError(
                f"Besides its {first.name}, this policy takes {', '.join(needed) or 'nothing'}"
                f"{optional and f' and any of {optional}'}, but was given "
                f"{', '.join(others) or 'nothing'}."
            )
        accepted = (
            None
            if each.is_optional and others.get(each.name) is None
            else each.accept(others[each.name], self.profile)
            for each in sensors
        )
        return self.measurer.measure(first.accept(reading, self.profile), *accepted)

    def act(self, measurement: Floats, t: float) -> Command:
        if not math.isfinite(t):
            raise PilotfishError(f"The time is {t}, but must be a finite number of seconds.")
        if self.checks_use:
            self._call_rate.check(t)
            self.steering.state.check_readings(measurement)
        self.measurement = measurement
        return self.command_from_state(self.observe(measurement), t)

    def observe(self, measurement: Floats) -> Int16s:
        """The float half of `act`, whose last bit may differ between CPUs."""
        return to_fixed(self.steering.observe(measurement))

    def command_from_state(self, state: Int16s, t: float) -> Command:
        """The exact half of `act`: from the state on, every machine computes the same bits."""
        self.state = state
        # Calls that come early get a smaller step, so the slew limit holds in real time.
        elapsed_s = t - float(self._last_t_s)
        self._last_t_s[...] = t
        is_early = 0 <= elapsed_s < self.steering.period_s * (1 - 1e-6)
        outputs = self._policy.outputs(state) if self.steering.action_due else None
        return tuple(self.steering.drive(outputs, elapsed_s if is_early else None).tolist())

    def note_sent(self, command: Command) -> None:
        """Tell the pilot what the robot really got, if something overrode its command."""
        try:
            is_valid = len(command) == len(self.axes) and all(map(math.isfinite, command))
        except (TypeError, ValueError):
            is_valid = False
        if not is_valid:
            raise PilotfishError(
                f"The command sent is {command!r:.80}, but must be a finite share of full for "
                f"each of {', '.join(self.axes)}."
            )
        self.steering.command[...] = command

    def limit(self, setpoint: Command, after: Command) -> Command:
        """Someone else's command, within the same thrust and slew limits as the policy's."""
        self.note_sent(after)
        return tuple(self.steering.limit(np.array(setpoint, np.float32)).tolist())

    @property
    def status(self) -> str:
        """waiting, tracking, coasting, searching or lost."""
        return _STATUS_NAMES[int(self.steering.state.status)]

    def reset(self) -> None:
        """Forget all earlier readings, as at the start of a run."""
        self.steering.reset()
        self.measurer.reset()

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
