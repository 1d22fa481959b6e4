"""Every task and link, by name. Each is loaded only when it is named, with its body and sensors.

A name resolves through this alone, and never as an import or a path: policies arrive over a wire.
An installed package adds to it by the entry points `pilotfish.tasks` and `pilotfish.links`.
"""

import functools
from collections.abc import Collection
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..firmware_bridge.errors import PilotfishError
from .errors import ProfileError
from .faults import FAULTS

if TYPE_CHECKING:
    from .interfaces import LinkKind, Part, Task
    from .profile import Profile

BUILT_IN = {
    "tasks": {
        "cable": "pilotfish.controller.tasks.cable.task:TASK",
        "wall": "pilotfish.controller.tasks.wall.task:TASK",
    },
    "links": {
        "maestro": "pilotfish.controller.links.maestro:LINK",
        "board": "pilotfish.controller.links.board:LINK",
        "ardusub": "pilotfish.controller.links.ardusub.kind:LINK",
        "epuck": "pilotfish.controller.links.epuck:LINK",
    },
}


def registered(group: str) -> dict[str, str]:
    """Where each of the tasks or links is. A plugin cannot replace a built-in one."""
    from importlib.metadata import entry_points  # Slow to load, and built-in robots never need it.

    plugins = {point.name: point.value for point in entry_points(group=f"pilotfish.{group}")}
    return BUILT_IN[group] | {n: at for n, at in plugins.items() if n not in BUILT_IN[group]}


def load(place: str) -> Any:
    """The object at "module:name"."""
    module, _, name = place.partition(":")
    try:
        return getattr(import_module(module), name)
    except Exception as error:
        if module.startswith("pilotfish."):
            raise
        raise PilotfishError(
            f"The plugin's {place} does not load: {type(error).__name__}: {error}. Mend or "
            "reinstall its package."
        ) from error


@functools.cache
def task_named(name: str) -> "Task":
    return _declared(_find("tasks", "task", name, "Task"))


def task_for(name: str, sections: Collection[str]) -> "Task":
    """The task of that name, or its variant for a profile with these sections."""
    task = task_named(name)
    for section, place in task.variants.items():
        if section in sections:
            return _variant_at(place)
    return task


@functools.cache
def link_named(name: str) -> "LinkKind":
    link: LinkKind = _find("links", "link.kind", name, "LinkKind")
    FAULTS.update(link.faults)
    return link


def task_of(profile: "Profile") -> "Task":
    return task_for(profile.task, profile.KEYS)


def link_of(profile: "Profile") -> "LinkKind":
    return link_named(profile.link.kind)


def parts_of(profile: "Profile") -> tuple["Part", ...]:
    task = task_of(profile)
    return *task.sensors, task.body, task, link_of(profile)


@functools.cache
def _variant_at(place: str) -> "Task":
    return _declared(load(place))


def _declared(task: "Task") -> "Task":
    for part in (task.body, *task.sensors, task):
        FAULTS.update(part.faults)
    return task


def _find(group: str, key: str, name: str, interface: str) -> Any:
    places = BUILT_IN[group] if name in BUILT_IN[group] else registered(group)
    if name not in places:
        raise ProfileError(
            f"{key} is {name!r:.60}, but must be one of {', '.join(places)}. If a plugin or a "
            "newer pilotfish brings it, install that on this computer."
        )
    part = load(places[name])
    if not isinstance(part, load(f"pilotfish.controller.interfaces:{interface}")):
        raise PilotfishError(
            f"The plugin's {places[name]} is {part!r:.60}, but must be an instance of a "
            f"{interface}. Mend its package's entry point."
        )
    return part
