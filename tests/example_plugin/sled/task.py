"""The task, with its body, its two sensors and its state. This runs on the robot."""

import numpy as np

from pilotfish.controller.faults import END, HOLD, Fault
from pilotfish.controller.interfaces import Body, Sensor, Task
from pilotfish.controller.profile.schema import Section, key
from pilotfish.controller.state import Input, State, Status

MAX_GAP_M = 0.2


class SledKeys(Section):
    top_speed_m_per_s: float = key(1.0, "Speed of a full command.", 0.1, 10)
    top_turn_rad_per_s: float = key(2.0, "Rate of turn of a full command.", 0.1, 10)


class SledSettings(Section):
    sled: SledKeys = key(SledKeys(), "How the sled moves.")


class Sled(Body):
    name = "sled"
    axes = ("ahead", "right", "turn")
    ahead, rightward = (1, 0, 0), (0, 0, 1)
    model_section = "sled"
    settings = SledSettings


class BeaconLimit(Section):
    beacon_range_m: float = key(3.0, "Distance at which the beacon counts as lost.", 0.1, 100)


class BeaconSettings(Section):
    safety: BeaconLimit = key(BeaconLimit(), "")


class Beacon(Sensor):
    name = "beacon"
    settings = BeaconSettings

    def field_names(self, profile):
        return "ahead_m", "right_m"


class Compass(Sensor):
    name = "heading_rad"
    faults = {
        "compass_wild": Fault(
            HOLD, "The compass is out of range", "Move it from any magnet.", spoils_reading=True
        )
    }

    def health(self, profile, is_recording):
        return lambda reading, _: (("compass_wild", ""),) * (abs(reading.value[0]) > np.pi)


class PlainState(State):
    inputs = (
        Input("ahead", "How far ahead of the sled the beacon is.", "m"),
        Input("right", "How far to the right of the sled the beacon is.", "m"),
        Input("heading", "The sled's heading, clockwise from north.", "rad"),
    )

    def update(self, measurement, last_command):
        distance_m = np.hypot(measurement[..., 0], measurement[..., 1])
        is_lost = distance_m > self.profile.safety.beacon_range_m
        self.status[...] = np.where(is_lost, Status.LOST, Status.TRACKING)
        return measurement.clip(-8, 8)


class BeaconTask(Task):
    body, sensors = Sled(), (Beacon(), Compass())
    states = {"beacon-plain/1": PlainState}
    lab = "sled.lab:LAB"
    faults = {"beacon_lost": Fault(END, "The beacon is out of range", "Start nearer to it.")}

    def why_failed(self, profile, score):
        gap_m = score["gap_m"]
        return None if gap_m <= MAX_GAP_M else f"it lags by {gap_m:.2f} m, and may by {MAX_GAP_M}"


TASK = BeaconTask()
