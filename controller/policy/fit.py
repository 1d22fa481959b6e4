"""A policy on a robot: whose value of each key holds, and when the two cannot go together.

Each key declares who decides it. `train`'s flags can set the policy's keys without changing the
profile, so a policy records what its profile said. A profile that still says that has no objection.
One that was changed since is asking for the new value.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from ..profile import Profile, is_built_in, load_profile
from ..profile.schema import Decider, Key, Section
from ..profile.template import toml_value
from ..util.printable import command_line

SAID_KEY = "profile_said"
"""In a policy's record of its training."""
STOCK_ROBOT = {"cable": "auv", "wall": "epuck"}
"""What the profile is taken to have said, for a policy with no such record."""
SIDE = "course.side"
"""Every network sees the wall on its right, so this alone needs no new training."""


def keys_of(section: Section, prefix: str = "") -> Iterator[tuple[str, Key, Any]]:
    """Every key's dotted name, declaration and value. A section's task and links pass inward."""
    for name, key in section.KEYS.items():
        value = getattr(section, name)
        if not isinstance(value, Section):
            yield prefix + name, key, value
            continue
        for inner_name, inner, inner_value in keys_of(value, f"{prefix}{name}."):
            scope = {"task": inner.task or key.task, "links": inner.links or key.links}
            yield inner_name, inner._replace(**scope), inner_value  # type: ignore[arg-type]


def values_decided_by(decider: Decider, profile: Profile) -> dict[str, Any]:
    return {
        name: value
        for name, key, value in keys_of(profile)
        if key.decided_by is decider and key.task in (None, profile.task)
    }


def record_of(profile: Profile) -> dict[str, Any]:
    """For the training record of a policy made from this profile, before any flag changed it."""
    return {SAID_KEY: values_decided_by(Decider.POLICY, profile)}


def merged(trained: Profile, training: Mapping[str, Any], robot: Profile) -> Profile:
    """The robot's profile, with the policy's own keys and the tighter of each limit."""
    values = values_decided_by(Decider.POLICY, trained)
    if SIDE in _asked_for(trained, training, robot):
        del values[SIDE]
    theirs = values_decided_by(Decider.TIGHTER, robot)
    for name, ours in values_decided_by(Decider.TIGHTER, trained).items():
        values[name] = tuple(map(min, ours, theirs[name]))
    changes: dict[str, dict[str, Any]] = {}
    for name, value in values.items():
        section, _, key = name.partition(".")
        changes.setdefault(section, {})[key] = value
    return robot.replace(**changes)


def why_unable(trained: Profile, robot: Profile) -> str | None:
    """Why the network's inputs or outputs mean nothing on this robot, as a clause."""
    if robot.task != trained.task:
        return f"follows a {trained.task}, but {robot.name} follows a {robot.task}"
    theirs = values_decided_by(Decider.BOTH, robot)
    for name, ours in values_decided_by(Decider.BOTH, trained).items():
        if theirs[name] != ours:
            return _differs(name, ours, theirs[name], robot)
    return None


def why_unfit(trained: Profile, training: Mapping[str, Any], robot: Profile) -> str | None:
    """Which of the robot's settings the policy cannot honour, and the lines that mend it."""
    ours, asked = values_decided_by(Decider.POLICY, trained), _asked_for(trained, training, robot)
    asked.pop(SIDE, None)
    ours["limits.slew_per_s"] = trained.limits.slew_per_s
    for axis, slew_per_s in enumerate(robot.limits.slew_per_s):
        # A limit that lets a command cross its whole range in one tick never binds.
        whole_range_per_s = 2 * trained.limits.max_command[axis] * trained.control.rate_hz
        if slew_per_s < min(trained.limits.slew_per_s[axis], whole_range_per_s):
            asked["limits.slew_per_s"] = robot.limits.slew_per_s
    for name, value in asked.items():
        is_stock = is_built_in(robot.name) and robot == load_profile(robot.name)
        line = command_line("train", robot.name if is_stock else "PROFILE", "-o", "POLICY")
        return (
            f"{_differs(name, ours[name], value, robot)}. Train for this profile ({line}), or set "
            f"{name} = {toml_value(ours[name])} in it"
        )
    return None


def remarks(robot: Profile, in_force: Profile) -> list[str]:
    """A sentence on each value of the robot's profile that a run will not use."""
    ours, sentences = values_decided_by(Decider.POLICY, in_force), []
    for name, key, value in keys_of(robot):
        is_used = key.task in (None, robot.task) and (not key.links or robot.link.kind in key.links)
        if name in ours and value != ours[name]:
            found = f"{toml_value(ours[name])}, not the profile's {toml_value(value)}"
            sentences.append(f"The policy was trained with {name} = {found}, and keeps it.")
        elif not is_used and value != key.default:
            sentences.append(f"{name} is set in the profile, but has no effect on this robot.")
    return sentences


def _asked_for(trained: Profile, training: Mapping[str, Any], robot: Profile) -> dict[str, Any]:
    ours = values_decided_by(Decider.POLICY, trained)
    theirs = values_decided_by(Decider.POLICY, robot)
    if theirs == ours:
        return {}
    said = training.get(SAID_KEY)
    if not isinstance(said, dict):
        said = values_decided_by(Decider.POLICY, load_profile(STOCK_ROBOT[trained.task]))
    return {
        name: value for name, value in theirs.items() if value not in (ours[name], said.get(name))
    }


def _differs(name: str, ours: Any, theirs: Any, robot: Profile) -> str:
    return (
        f"was trained with {name} = {toml_value(ours)}, but {robot.name} has {toml_value(theirs)}"
    )
