"""An underwater vehicle that can also move sideways and up or down, as a part of a robot."""

import numpy as np

from ...errors import ProfileError
from ...profile import Profile
from ...profile.schema import Decider, Section, check_ranges, key
from .body import Underwater, UnderwaterSettings


class Hover(Section):
    max_sway_n: float = key(60.0, "Force of a full sway command.", 0.1, 1e5)
    heave_mass_kg: float = key(110.0, "Mass in heave, with the water it carries.", 0.1, 1e5)
    heave_drag: tuple[float, float] = key(
        (30.0, 110.0), "Drag in N is a w + b w|w|, at w m/s: [a, b].", 0, 1e6
    )
    max_heave_n: float = key(80.0, "Force of a full heave command.", 0.1, 1e5)
    buoyancy_n: tuple[float, float] = key(
        (0.0, 0.0),
        "Least and most force with which it floats. A dive needs the least above zero.",
        -1e4,
        1e4,
    )
    heave_demand: str = key(
        "force",
        "What a heave command asks for. An autopilot that holds depth takes a rate.",
        choices=("force", "rate"),
        by=Decider.BOTH,
    )
    max_heave_m_per_s: float = key(0.5, "With a rate demand: that of a full command.", 0.05, 2)
    heave_lag_s: float = key(0.5, "With a rate demand: the autopilot's time constant.", 0.05, 5)
    yaw_lags_s: tuple[float, float] = key(
        (0.05, 0.5),
        "With a rate demand for yaw: the range of time constants to train for.",
        0.01,
        5,
        by=Decider.SIMULATION,
    )

    def check(self) -> None:
        check_ranges(buoyancy_n=self.buoyancy_n, yaw_lags_s=self.yaw_lags_s)


class HoveringSettings(UnderwaterSettings):
    hover: Hover = key(Hover(), "Sway and heave. With this section a vehicle has four axes.")


class Hovering(Underwater):
    axes = ("surge", "yaw", "sway", "heave")
    ahead, rightward = (1, 0, 0, 0), (0, 1, 0, 0)
    starboard = (0, 0, 1, 0)
    own_keys = {"j": (0, 0, -1, 0), "l": (0, 0, 1, 0), "i": (0, 0, 0, -1), "k": (0, 0, 0, 1)}
    own_keys_help = "J and L slide to port and starboard, I rises, K sinks."
    settings = HoveringSettings


HOVERING = Hovering()


def check_four_axes(profile: Profile) -> None:
    """For a link that drives each thruster itself: refuse a layout that lacks sway or heave."""
    thrusters = profile.thrusters
    if np.linalg.matrix_rank([each.effect for each in thrusters], tol=1e-3) < 3:
        raise ProfileError(
            "thrusters cannot give surge, yaw and sway separately, as [hover] asks. Check each "
            "direction_deg, or start from a robot with two axes."
        )
    if not any(each.vertical for each in thrusters):
        raise ProfileError(
            "thrusters has none with `vertical = true`, and [hover] asks for heave. Add one, or "
            "start from a robot with two axes."
        )
    if any(each.trim_n for each in thrusters):
        raise ProfileError(
            "thrusters has a trim_n, but with [hover] pilotfish finds that force itself. Remove it."
        )
