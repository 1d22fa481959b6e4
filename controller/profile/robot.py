"""A whole robot: the core's sections, and those of its task, sensors, body and link."""

from collections.abc import Collection
from typing import Any, Self, TypeVar, cast

from .. import registry
from ..errors import ProfileError
from .schema import Decider, Section, combine, fold_keys, key, suggest
from .sections import Control, Limits, LinkSettings, Safety

T = TypeVar("T")
FORMAT_VERSION = 1
ALLOWED_IN_ANY_PROFILE = {
    "": ("camera", "vehicle", "cable", "thrust_curve", "thrusters", "ardusub", "wheels", "ir",
         "course"),
    "link": ("crc", "arming_hold_s"),
    "safety": ("max_depth_m", "ir_full_scale", "too_near"),
}  # fmt: skip
"""Keys, by section, that format 1 gave to every robot. Those that a robot lacks are dropped."""


class Profile(Section):
    """Made by `make_profile`, as a subclass that has the keys of its robot's parts too."""

    format: int = key(FORMAT_VERSION, "Version of this file's format.", 1, FORMAT_VERSION)
    name: str = key("auv", "What logs and reports call this robot.")
    task: str = key(
        "",
        f"What it follows: {', '.join(registry.BUILT_IN['tasks'])}, or a plugin's.",
        by=Decider.BOTH,
    )
    link: LinkSettings = key(LinkSettings(), "The wire to the robot.")
    control: Control = key(Control(), "Rate, speed and length of a run.")
    limits: Limits = key(Limits(), "Limits that bind every policy.")
    safety: Safety = key(Safety(), "When a run stops.")

    def check(self) -> None:
        for name, values in vars(self.limits).items():
            if len(values) != len(self.axes):
                raise ProfileError(
                    f"limits.{name} has {len(values)} items, but must be a list of "
                    f"{len(self.axes)} items: {', '.join(self.axes)}."
                )
        for part in registry.parts_of(self):
            part.check(self)

    @property
    def axes(self) -> tuple[str, ...]:
        """The names of a command's values."""
        return registry.task_of(self).body.axes

    @property
    def silence_limit_s(self) -> float:
        """How long a link may be silent. It adds a period, since replies come once a tick."""
        return self.safety.link_silent_s + 1 / self.control.rate_hz

    def basic(self) -> "Profile":
        """The same robot, driven on only the axes of its task's `basic`. Itself if it has none."""
        if (task := registry.task_of(self).basic) is None:
            return self
        table = _within(_type_of(self.task, self.link.kind, ()), self.to_table())
        n_axes = len(task.body.axes)
        table["limits"] = {name: values[:n_axes] for name, values in table["limits"].items()}
        return make_profile(table)

    def for_axes(self, axes: tuple[str, ...]) -> "Profile":
        """As a policy with these axes sees it."""
        return self if axes == self.axes else self.basic()

    def replace(self, **changes: Any) -> Self:
        table = self._changed(changes)
        plain = {n: v.to_table() if isinstance(v, Section) else v for n, v in table.items()}
        return cast(Self, make_profile(plain))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its table, since its class is made on demand."""
        return make_profile, (self.to_table(),)


def make_profile(table: dict[str, Any], dropped: list[str] | None = None) -> Profile:
    """`dropped` is given the names of keys that belong to other robots."""
    table = fold_keys(table)
    for section in ALLOWED_IN_ANY_PROFILE:
        if isinstance(table.get(section), dict):
            table[section] = fold_keys(table[section])
    table["task"] = _required(table, "task", str).strip().lower()
    link = _required(table, "link", dict)
    link["kind"] = _required(link, "kind", str, "link.").strip().lower()
    robot_type = _type_of(table["task"], table["link"]["kind"], table)
    for section, names in ALLOWED_IN_ANY_PROFILE.items():
        given = table.get(section) if section else table
        known = robot_type.TYPES[section].KEYS if section else robot_type.KEYS
        for name in names:
            if name not in known and isinstance(given, dict) and name in given:
                del given[name]
                if dropped is not None:
                    dropped.append(f"{section}.{name}".lstrip("."))
    return robot_type(**table)


def _within(kind: type[Section], table: dict[str, Any]) -> dict[str, Any]:
    """The part of a table that this section has keys for."""
    return {
        name: _within(kind.TYPES[name], value) if isinstance(value, dict) else value
        for name, value in table.items()
        if name in kind.KEYS
    }


def _required(table: dict[str, Any], name: str, kind: type[T], prefix: str = "") -> T:
    """A key with no default: a guess at it would send one robot's bytes to another."""
    if isinstance(value := table.get(name), kind):
        return value
    if name in table:
        expected = "text in quotes" if kind is str else f"a table, as in [{name}]"
        raise ProfileError(f"{prefix}{name} is {value!r:.60}, but must be {expected}.")
    import difflib

    for found in difflib.get_close_matches(name, table.keys() - Profile.KEYS.keys(), 1):
        raise ProfileError(f"{prefix}{found} is not a known key. {suggest(found, [name])}")
    raise ProfileError(
        "a profile must give `task`, and `kind` under [link], each as text in quotes. "
        "Start from the file that `pilotfish init` writes."
    )


def _type_of(task_name: str, link_name: str, sections: Collection[str]) -> type[Profile]:
    task, link = registry.task_for(task_name, sections), registry.link_named(link_name)
    if task.body.name not in link.bodies:
        raise ProfileError(
            f"link.kind is {link_name!r}, which cannot do the task {task_name!r}: it drives "
            f"{' or '.join(link.bodies)} robots, and the task needs the {task.body.name} kind."
        )
    parts = (*task.sensors, task.body, task, link)
    settings: list[Any] = [part.settings for part in parts if part.settings]
    return combine(Profile, *settings)
