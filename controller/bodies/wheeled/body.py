"""The wheeled robot as a part of a robot, with its section of the profile."""

import math

from ...interfaces import Body
from ...profile.schema import Decider, Section, key


class Wheels(Section):
    radius_m: float = key(0.0205, "Wheel radius.", 0.002, 1)
    axle_m: float = key(0.053, "Distance between the wheels.", 0.005, 3)
    body_radius_m: float = key(0.037, "Radius of the round body.", 0.005, 2)
    steps_per_turn: int = key(1000, "Motor steps in one turn of a wheel.", 1, 1_000_000)
    max_steps_per_s: int = key(1000, "Speed of a full command.", 1, 32_767)
    strength: tuple[float, float] = key(
        (1.0, 1.0), "Share of the commanded speed that each wheel gives: left, right.", 0.1, 2
    )
    speed_spread: float = key(
        0.03, "Simulated wheels are off by up to this share.", 0, 0.5, by=Decider.SIMULATION
    )

    @property
    def top_speed_m_per_s(self) -> float:
        return math.tau * self.radius_m * self.max_steps_per_s / self.steps_per_turn


class WheeledSettings(Section):
    wheels: Wheels = key(Wheels(), "Body and wheels.")


class Wheeled(Body):
    name = "wheeled"
    axes = ("left", "right")
    ahead, rightward = (1, 1), (1, -1)
    model_section = "wheels"
    keeps_curve = True
    settings = WheeledSettings


WHEELED = Wheeled()
