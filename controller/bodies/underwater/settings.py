"""The profile's section on an underwater vehicle's dynamics."""

from ...errors import ProfileError
from ...profile.schema import Decider, Section, key


class Vehicle(Section):
    surge_mass_kg: float = key(80.0, "Mass in surge, with the water it carries.", 0.1, 1e5)
    sway_mass_kg: float = key(100.0, "Mass in sway, with the water it carries.", 0.1, 1e5)
    yaw_inertia_kg_m2: float = key(6.0, "Inertia in yaw, with the water it carries.", 1e-3, 1e5)
    surge_drag: tuple[float, float] = key(
        (15.0, 41.0), "Drag in N is a u + b u|u|, at u m/s: [a, b].", 0, 1e6
    )
    sway_drag: tuple[float, float] = key((25.0, 80.0), "The same, sideways.", 0, 1e6)
    yaw_drag: tuple[float, float] = key((4.0, 6.0), "The same in N m, at a turn in rad/s.", 0, 1e6)
    max_surge_n: float = key(120.0, "Force of a full surge command.", 0.1, 1e5)
    max_yaw_nm: float = key(20.0, "Torque of a full yaw command.", 0.01, 1e5)
    port_thrust: float = key(1.0, "Share of its rated force that the port side gives.", 0.1, 3)
    starboard_thrust: float = key(1.0, "The same for the starboard side.", 0.1, 3)
    thrust_lag_s: float = key(0.15, "Time constant with which thrust follows a command.", 0.001, 5)
    dead_zone: tuple[float, float] = key(
        (0.0, 0.0), "At most this share of a surge and of a yaw command does nothing.", 0, 0.5
    )
    yaw_demand: str = key(
        "torque",
        "What a yaw command asks for. An autopilot that holds heading takes a rate.",
        choices=("torque", "rate"),
        by=Decider.BOTH,
    )
    max_yaw_rate_rad_s: float = key(1.26, "With a rate demand: that of a full command.", 0.05, 10)
    yaw_rate_lag_s: float = key(0.2, "With a rate demand: the autopilot's time constant.", 0.02, 5)
    delay_s: tuple[float, float] = key(
        (0.0, 0.2), "Least and most that the picture lags behind the vehicle.", 0, 2
    )
    mass_spread: float = key(
        1.4, "Training multiplies or divides each mass by up to this.", 1, 10, by=Decider.SIMULATION
    )
    drag_spread: float = key(1.4, "The same for each drag.", 1, 10, by=Decider.SIMULATION)
    sway_spread: float = key(1.4, "In place of those two, for sway.", 1, 10, by=Decider.SIMULATION)
    thrust_spread: float = key(1.25, "The same for thrust.", 1, 10, by=Decider.SIMULATION)

    def check(self) -> None:
        if self.delay_s[0] > self.delay_s[1]:
            raise ProfileError(f"delay_s is {list(self.delay_s)}, but the least must come first.")
        if not any(self.surge_drag):
            raise ProfileError("surge_drag is all zero, but speed is judged from it: give a drag.")
