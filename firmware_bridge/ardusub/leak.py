"""Making sure, before anything moves, that an ArduSub vehicle is dry.

Before 4.7 a leak's only sign is a text, repeated every 20 s. Nothing can ask for it, so only a
whole period without it shows a dry sensor.
"""

import math
from collections.abc import Callable

from ..errors import LinkError
from ..link import Check
from .channel import Channel, Wait
from .vehicle_state import VehicleState

LISTEN_S = 21.0
"""The wait for a leak: the text's 20 s, 1/3 s until the firmware looks, and time on the way."""
MAX_PERIODS = 3
TELL_EVERY_S, LOOK_EVERY_S, OVERSHOOT_S = 5.0, 0.5, 0.05
IN_HEARTBEAT_FROM = (4, 7)
SENSORS = (1, 2, 3)
TYPES_FROM = (4, 5)


def leak_parameter_names(vehicle: VehicleState) -> list[str]:
    kinds = ("PIN", "TYPE") if vehicle.is_at_least(TYPES_FROM) else ("PIN",)
    return [f"LEAK{n}_{kind}" for n in SENSORS for kind in kinds]


def check_dry(channel: Channel, wait: Wait, since_s: float, tell: Callable[[str], None]) -> Check:
    """Listen for a leak. `since_s` is when the autopilot answered, and began to send us texts."""
    vehicle, clock = channel.vehicle, channel.clock
    _refuse_if_wet(vehicle)
    if not _has_sensor(vehicle):
        return Check("leak", "NO leak sensor is set up (LEAK1_PIN), so a leak would go unnoticed")
    if vehicle.parameters.get("FS_LEAK_ENABLE") == 0:
        raise LinkError(
            "The vehicle has a leak sensor, but FS_LEAK_ENABLE is 0, so it would not say that it "
            "is wet. Set that to 1 in the ground station or, with no sensor, LEAK1_PIN to -1.",
            "leak",
        )
    shows_in_heartbeat = vehicle.is_at_least(IN_HEARTBEAT_FROM) and vehicle.is_release
    tell_at_s = -math.inf
    while not (shows_in_heartbeat and not vehicle.in_failsafe):
        now_s = clock.now_s()
        # After an outage the listening starts again: the text may have been lost in it.
        left_s = max(since_s, vehicle.back_at_s) + LISTEN_S - vehicle.heard_at_s
        if left_s <= 0:
            return Check("leak", f"dry: no leak was reported in {LISTEN_S:g} s")
        if now_s > since_s + MAX_PERIODS * LISTEN_S:
            raise LinkError(
                f"The link did not stay up for the {LISTEN_S:g} s that it takes to hear of a "
                "leak. Check the tether and the network."
            )
        if now_s >= tell_at_s:
            tell(f"Listening for a leak, which ArduSub tells of every 20 s: {left_s:.0f} s to go.")
            tell_at_s = now_s + TELL_EVERY_S
        wait(lambda: "leak" in vehicle.alarms, min(left_s + OVERSHOOT_S, LOOK_EVERY_S))
        _refuse_if_wet(vehicle)
    return Check("leak", "dry: its heartbeat reports no failsafe")


def _has_sensor(vehicle: VehicleState) -> bool:
    """Whether a leak sensor is set up. A parameter that went unanswered counts as one."""
    values = vehicle.parameters
    return any(
        values.get(f"LEAK{n}_PIN", 0) >= 0 and values.get(f"LEAK{n}_TYPE", 0) >= 0 for n in SENSORS
    )


def _refuse_if_wet(vehicle: VehicleState) -> None:
    if "leak" in vehicle.alarms:
        raise LinkError(
            f"The leak sensor is wet: {vehicle.alarms['leak']}. Surface and power down now.", "leak"
        )
