"""The profile's sections on a wheeled robot, its IR sensors and its course."""

import math

from ...profile.schema import Decider, ProfileError, Section, key

MAX_SENSORS = 64
MAX_CORNERS = 200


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


class Infrared(Section):
    angles_deg: tuple[float, ...] = key(
        (-17.0, -46.0, -90.0, -151.0, 151.0, 90.0, 46.0, 17.0),
        "Where each sensor looks, in the robot's own order: 0 ahead, positive to the left.",
        -180,
        180,
        by=Decider.BOTH,
    )
    peak: float = key(3700.0, "Signal from a wall that touches the body.", 1, 1e7)
    half_distance_m: float = key(0.0075, "Gap at which the signal is half the peak.", 1e-4, 2)
    falloff: float = key(2.0, "Far away, the signal falls as this power of the gap.", 0.5, 6)
    range_m: float = key(0.12, "Gap beyond which there is no signal.", 0.01, 5)
    gains: tuple[float, ...] = key(
        (), "Each sensor's signal over the curve's, if measured. If empty, all are 1.", 0.01, 100
    )
    gain_spread: float = key(
        1.25, "Each sensor's gain is off by up to this factor.", 1, 4, by=Decider.SIMULATION
    )
    offsets: tuple[float, ...] = key(
        (), "Each sensor's reading in the open, if measured. If empty, they are drawn.", 0, 1e7
    )
    offset_range: tuple[float, float] = key(
        (20.0, 260.0), "Offsets drawn for the half of the robots that are uncalibrated.", 0, 1e7
    )
    drift: float = key(60.0, "Measured or calibrated offsets have moved by up to this.", 0, 1e7)
    noise: tuple[float, ...] = key(
        (),
        "Each sensor's standard deviation in the open, if measured. If empty, drawn.",
        0,
        1e7,
        by=Decider.SIMULATION,
    )
    noise_range: tuple[float, float] = key(
        (0.4, 21.0),
        "Standard deviations drawn for each sensor, log-uniform.",
        1e-3,
        1e7,
        by=Decider.SIMULATION,
    )
    relative_noise: float = key(
        0.03, "Further noise, as a share of the signal.", 0, 0.5, by=Decider.SIMULATION
    )
    spike: float = key(
        150.0,
        "Largest stray spike on the front sensors of one simulated robot in four.",
        0,
        1e7,
        by=Decider.SIMULATION,
    )

    def check(self) -> None:
        count = len(self.angles_deg)
        if not 2 <= count <= MAX_SENSORS:
            raise ProfileError(f"angles_deg has {count} items, but must have 2 to {MAX_SENSORS}.")
        for name in ("gains", "offsets", "noise"):
            values = getattr(self, name)
            if values and len(values) != count:
                raise ProfileError(
                    f"{name} has {len(values)} items, but must have one for each of the {count} "
                    "sensors, or none."
                )
        _check_ranges(offset_range=self.offset_range, noise_range=self.noise_range)


class Course(Section):
    side: str = key(
        "right", "The side on which to keep the wall.", choices=("right", "left"), by=Decider.POLICY
    )
    search_s: float = key(60.0, "How long to look for a wall before giving up.", 1, 3600)
    arena: str = key(
        "mixed",
        "Simulated arenas: mixed (inside corners, outside corners and curves), box or round.",
        choices=("mixed", "box", "round"),
        by=Decider.SIMULATION,
    )
    size_m: tuple[float, float] = key(
        (0.5, 1.5), "Smallest and largest width of arena.", 0.1, 50, by=Decider.SIMULATION
    )
    corners_m: tuple[tuple[float, float], ...] = key(
        (),
        "Your own arena instead, as [[x, y], ...] in order round its wall.",
        -50,
        50,
        by=Decider.SIMULATION,
    )
    reflectance: float = key(1.0, "The walls' brightness: under 1 for dark ones.", 0.02, 5)
    start_gap_m: tuple[float, float] = key(
        (0.01, 0.03), "Gap between body and wall at the start of a simulated run.", 0.001, 5
    )
    band_m: tuple[float, float] = key((0.005, 0.04), "The gap that counts as following.", 0, 5)
    max_delay_steps: int = key(
        1, "Simulated commands act up to this many steps late.", 0, 20, by=Decider.SIMULATION
    )

    def check(self) -> None:
        _check_ranges(size_m=self.size_m, start_gap_m=self.start_gap_m, band_m=self.band_m)
        if self.corners_m and not 3 <= len(set(self.corners_m)) <= MAX_CORNERS:
            raise ProfileError(
                f"corners_m has {len(set(self.corners_m))} different points, but must have 3 to "
                f"{MAX_CORNERS}, or none."
            )


def _check_ranges(**ranges: tuple[float, float]) -> None:
    for name, (low, high) in ranges.items():
        if low > high:
            raise ProfileError(f"{name} is {[low, high]}, but must give the smaller value first.")
