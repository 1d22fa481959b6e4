"""What a report shows of a real run along a wall."""

import numpy as np

from ....controller.flightlog.columns import Columns
from ....controller.tasks.wall.sensing import (
    SIDE_DEG,
    expected_signal,
    sensors_facing,
)
from ....controller.util.arrays import Bools, Floats
from ...reports.measures import LogMeasures, Measure
from ...reports.signals import first_sensors_readings


class WallMeasures(LogMeasures):
    own = {
        "wheel_speed_m_per_s": Measure("Speed", "{:.3f} m/s", "from the wheel commands"),
        "distance_m": Measure("Distance", "{:,.2f} m", "from the wheel commands", False),
        "in_band_share": Measure("In band", "{:.1%}", "by the side sensor, if it is calibrated"),
        "side_reading": Measure("Side sensor", "{:,.0f}", "mean reading: higher is nearer"),
        "obstacle_halts": Measure("Obstacle halts", "{:,.0f} ×", "too near ahead", False),
    }
    _was_halted = False

    def add_own(self, batch: Columns, counted: Bools) -> None:
        add, profile = self.tally.add, self.profile
        wheels, ir = profile.wheels, profile.ir
        speed = (batch.sent[counted] * wheels.strength).mean(1) * wheels.top_speed_m_per_s
        add("wheel_speed_m_per_s", speed)
        add("distance_m", speed * self.period_s)
        [side] = sensors_facing(profile, (SIDE_DEG,))
        readings = batch.measurement[counted, side]
        add("side_reading", readings)
        # An unknown offset can be twice the signal at the band's far edge.
        if ir.offsets:
            edges = expected_signal(profile, np.array(profile.course.band_m), side)
            nearest, furthest = edges + ir.offsets[side]
            readings = readings[batch.measured[counted]]
            add("in_band_share", (furthest <= readings) & (readings <= nearest))
        halted = np.array(
            [self._was_halted, *(bool(f) and "obstacle" in dict(f) for f in batch.faults)]
        )
        add("obstacle_halts", (halted[1:] & ~halted[:-1])[counted])
        self._was_halted = halted[-1]

    def signals(self, batch: Columns) -> dict[str, Floats]:
        readings = first_sensors_readings(self.profile, batch).T
        return {
            f"IR {index}, {_bearing(angle_deg)}": readings[index]
            for index, angle_deg in enumerate(self.profile.ir.angles_deg)
        }


def _bearing(angle_deg: float) -> str:
    return f"{abs(angle_deg):g}° {'left' if angle_deg > 0 else 'right'}" if angle_deg else "ahead"
