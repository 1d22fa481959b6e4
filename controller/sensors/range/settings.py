"""The profile's section on the IR sensors."""

from ...errors import ProfileError
from ...profile.schema import Decider, Section, check_ranges, key

MAX_SENSORS = 64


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
        check_ranges(offset_range=self.offset_range, noise_range=self.noise_range)
