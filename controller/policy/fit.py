"""A policy on a robot: whose value of each key holds, and when the two cannot go together.

Each key declares who decides it. `train`'s flags can set the policy's keys without changing the
profile, so a policy records what its profile said. A profile that still says that has no objection.
One that was changed since is asking for the new value.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..profile import Profile, is_built_in, load_profile
from ..profile.schema import Decider, Key, Section
from ..profile.template import toml_value
from ..registry import task_of
from ..util.printable import command_line

SAID_KEY = "profile_said"
"""In a policy's record of its training."""
BY_POLICY = Decider.POLICY, Decider.LATEST


def keys_of(section: Section, prefix: str = "") -> Iterator[tuple[str, Key, Any]]:
    """Every key's dotted name, declaration and value."""
    for name, key in section.KEYS.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from keys_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name, key, value


def values_of(profile: Profile, *deciders: Decider) -> dict[str, Any]:
    """Of the keys that these decide, by dotted name."""
    return {name: value for name, key, value in keys_of(profile) if key.decided_by in deciders}


def with_values(profile: Profile, values: Mapping[str, Any]) -> Profile:
    """A copy in which these keys, by dotted name, are changed."""
    changes: dict[str, dict[str, Any]] = {}
    for name, value in values.items():
        section, _, key = name.partition(".")
        changes.setdefault(section, {})[key] = value
    return profile.replace(**changes)


def record_of(profile: Profile) -> dict[str, Any]:
    """For the training record of a policy made from this profile, before any flag changed it."""
    return {SAID_KEY: values_of(profile, *BY_POLICY)}


def merged(trained: Profile, training: Mapping[str, Any], robot: Profile) -> Profile:
    """The robot's profile, with the policy's own keys and the tighter of each limit."""
    robot, values = robot.for_axes(trained.axes), values_of(trained, *BY_POLICY)
    for name in _asked_for(trained, training, robot).keys() & values_of(robot, Decider.LATEST):
        del values[name]
    theirs = values_of(robot, Decider.TIGHTER)
    for name, ours in values_of(trained, Decider.TIGHTER).items():
        values[name] = tuple(map(min, ours, theirs[name]))
    return with_values(robot, values)


def why_unable(trained: Profile, robot: Profile) -> str | None:
    """Why the network's inputs or outputs mean nothing on this robot, as a clause."""
    if robot.task != trained.task:
        return f"follows a {trained.task}, but {robot.name} follows a {robot.task}"
    if robot.for_axes(trained.axes).axes != trained.axes:
        return f"steers {', '.join(trained.axes)}, but {robot.name} only {', '.join(robot.axes)}"
    theirs = values_of(robot, Decider.BOTH)
    for name, ours in values_of(trained, Decider.BOTH).items():
        if theirs.get(name, ours) != ours:
            return _differs(name, ours, theirs[name], robot)
    return None


def why_unfit(trained: Profile, training: Mapping[str, Any], robot: Profile) -> str | None:
    """Which of the robot's settings the policy cannot honour, and the lines that mend it."""
    is_stock = is_built_in(robot.name) and robot == load_profile(robot.name)
    robot = robot.for_axes(trained.axes)
    ours, asked = values_of(trained, *BY_POLICY), _asked_for(trained, training, robot)
    asked = {name: asked[name] for name in values_of(robot, Decider.POLICY) if name in asked}
    ours["limits.slew_per_s"] = trained.limits.slew_per_s
    for axis, slew_per_s in enumerate(robot.limits.slew_per_s):
        # A limit that lets a command cross its whole range in one tick never binds.
        whole_range_per_s = 2 * trained.limits.max_command[axis] * trained.control.rate_hz
        if slew_per_s < min(trained.limits.slew_per_s[axis], whole_range_per_s):
            asked["limits.slew_per_s"] = robot.limits.slew_per_s
    for name, value in asked.items():
        line = command_line("train", robot.name if is_stock else "PROFILE", "-o", "POLICY")
        return (
            f"{_differs(name, ours[name], value, robot)}. Train for this profile ({line}), or set "
            f"{name} = {toml_value(ours[name])} in it"
        )
    return None


def remarks(robot: Profile, in_force: Profile, dropped: Sequence[str]) -> list[str]:
    """A sentence on each value of the robot's profile that a run will not use."""
    theirs = values_of(robot, *BY_POLICY)
    sentences = [
        f"The policy was trained with {name} = {toml_value(ours)}, not the profile's "
        f"{toml_value(theirs[name])}, and keeps it."
        for name, ours in values_of(in_force, *BY_POLICY).items()
        if ours != theirs[name]
    ]
    if unsteered := robot.axes[len(in_force.axes) :]:
        sentences.append(f"The policy does not steer {' or '.join(unsteered)}. A new one would.")
    unused = f"These have no effect on this robot, and can be deleted: {', '.join(dropped)}."
    return sentences + [unused] * bool(dropped)


def _asked_for(trained: Profile, training: Mapping[str, Any], robot: Profile) -> dict[str, Any]:
    ours = values_of(trained, *BY_POLICY)
    theirs = values_of(robot, *BY_POLICY)
    if theirs == ours:
        return {}
    said = training.get(SAID_KEY)
    if not isinstance(said, dict):  # Its profile is taken to have been the built-in one.
        stock = task_of(trained).stock_robot
        said = values_of(load_profile(stock), *BY_POLICY) if stock else ours
    return {
        name: value for name, value in theirs.items() if value not in (ours[name], said.get(name))
    }


def _differs(name: str, ours: Any, theirs: Any, robot: Profile) -> str:
    return (
        f"was trained with {name} = {toml_value(ours)}, but {robot.name} has {toml_value(theirs)}"
    )
