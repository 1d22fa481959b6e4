"""The profile's sections on thrusters: where they sit and how they answer a pulse."""

import math
from itertools import combinations, pairwise

from ...errors import ProfileError
from ...profile.schema import Section, key


class Thruster(Section):
    channel: int = key(0, "Output that drives it. No other output is ever written.", 0, 23)
    forward_m: float = key(0.0, "Position ahead of the centre of mass.", -10, 10)
    starboard_m: float = key(0.0, "Position to starboard of the centre of mass.", -10, 10)
    direction_deg: float = key(0.0, "Where it pushes: 0 ahead, 90 to starboard.", -360, 360)
    reversed: bool = key(False, "True if a longer pulse pushes the other way.")
    vertical: bool = key(False, "True if it pushes up instead. With two axes, it gives its trim.")
    trim_n: float = key(0.0, "A vertical thruster's upward force while driving.", -1e4, 1e4)

    def check(self) -> None:
        if self.trim_n and not self.vertical:
            raise ProfileError(
                f"trim_n is {self.trim_n:g}, but only a vertical thruster has a trim. "
                "Add `vertical = true`, or remove it."
            )

    @property
    def effect(self) -> tuple[float, float, float]:
        """Surge force, yaw torque (to starboard) and sway force for each newton of its push."""
        if self.vertical:
            return 0.0, 0.0, 0.0
        angle = math.radians(self.direction_deg)
        ahead, aside = round(math.cos(angle), 12), round(math.sin(angle), 12)
        return ahead, self.forward_m * aside - self.starboard_m * ahead, aside


class ThrustCurve(Section):
    pulse_us: tuple[float, ...] = key(
        (1100.0, 1300.0, 1470.0, 1530.0, 1700.0, 1900.0), "Pulse widths, rising.", 500, 2500
    )
    force_n: tuple[float, ...] = key(
        (-80.0, -28.0, 0.0, 0.0, 35.0, 100.0), "One thruster's force at each pulse.", -1e4, 1e4
    )
    neutral_us: float = key(1500.0, "The pulse that stops a thruster.", 1000, 2000)
    dead_band_us: float = key(25.0, "The ESC ignores pulses this near to neutral.", 0, 200)

    def check(self) -> None:
        if len(self.force_n) != len(self.pulse_us):
            raise ProfileError(
                f"force_n has {len(self.force_n)} items, but must have one for each of the "
                f"{len(self.pulse_us)} in pulse_us."
            )
        for before, after in pairwise(self.pulse_us):
            if after <= before:
                raise ProfileError(f"pulse_us has {after:g} after {before:g}, but must rise.")
        for side, words in ((1, "above neutral a positive"), (-1, "below neutral a negative")):
            forces_n = [force_n for _, force_n in self.branch(side)]
            if max(forces_n) <= -min(forces_n):
                raise ProfileError(
                    f"force_n must give pulses {words} force. For "
                    "a thruster that pushes the other way, set `reversed = true` on it instead."
                )

    def branch(self, side: int) -> list[tuple[float, float]]:
        """(µs from neutral, force) outward from the dead band; both positive for side 1 or -1."""
        points = (
            (side * (pulse_us - self.neutral_us), side * force_n)
            for pulse_us, force_n in zip(self.pulse_us, self.force_n, strict=True)
        )
        beyond = sorted(point for point in points if point[0] > self.dead_band_us)
        return [(self.dead_band_us, 0.0), *beyond]


REFERENCE_THRUSTERS = (
    Thruster(channel=0, starboard_m=-0.25),
    Thruster(channel=1, starboard_m=0.25),
)


def check_layout(thrusters: tuple[Thruster, ...], curve: ThrustCurve) -> None:
    """Refuse thrusters that share a channel, or that cannot give what is asked of them."""
    channels = [thruster.channel for thruster in thrusters]
    for index, thruster in enumerate(thrusters):
        name = f"thrusters[{index}]"
        if thruster.channel in channels[:index]:
            raise ProfileError(
                f"{name}.channel is {thruster.channel}, as is an earlier one. "
                "Give each thruster a channel of its own."
            )
        side = 1 if (thruster.trim_n > 0) != thruster.reversed else -1
        most_n = max(force_n for _, force_n in curve.branch(side))
        if abs(thruster.trim_n) > most_n:
            raise ProfileError(
                f"{name}.trim_n is {thruster.trim_n:g}, but the thrust curve gives at most "
                f"{most_n:g} N that way."
            )
    effects = [thruster.effect for thruster in thrusters]
    if not any(abs(a[0] * b[1] - a[1] * b[0]) > 1e-3 for a, b in combinations(effects, 2)):
        raise ProfileError(
            "thrusters cannot give surge and yaw separately. That takes two horizontal ones at "
            "least, such as one on each side: check starboard_m (negative to port), forward_m "
            "and direction_deg."
        )
