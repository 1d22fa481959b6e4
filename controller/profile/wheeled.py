"""The profile's sections on a wheeled robot, its IR sensors and its course."""

from .schema import Section, key


class Wheels(Section):
    radius_m: float = key(0.0205, "Wheel radius.", 0.002, 1)
    axle_m: float = key(0.053, "Distance between the wheels.", 0.005, 3)
    steps_per_turn: int = key(1000, "Motor steps in one turn of a wheel.", 1, 1_000_000)
    max_steps_per_s: int = key(1000, "Speed of a full command.", 1, 32_767)


class Infrared(Section):
    angles_deg: tuple[float, ...] = key(
        (-17.0, -46.0, -90.0, -151.0, 151.0, 90.0, 46.0, 17.0),
        "Where each sensor looks, in the robot's own order: 0 ahead, positive to the left.",
        -180,
        180,
    )


class Course(Section):
    side: str = key("right", "The side on which to keep the wall.", choices=("right", "left"))
