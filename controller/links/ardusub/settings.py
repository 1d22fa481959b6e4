"""The profile's section on a vehicle that runs ArduSub."""

from ...profile.schema import Section, key


class ArduSub(Section):
    vehicle_id: int = key(1, "The vehicle's MAVLink system id.", 1, 255)
    station_id: int = key(255, "The system id whose sticks it obeys: its SYSID_MYGCS.", 1, 255)
    gain: float = key(0.5, "Pilot gain at which a full command is a full stick.", 0.1, 1)
    stick_rest: float = key(0.08, "Share of its travel within which a stick is at rest.", 0.01, 0.2)
    tethered: bool = key(True, "Stop when the ground station's heartbeat is lost.")
    camera_on_mount: bool = key(
        True,
        "False if the camera is fixed, so that the mount's tilt says nothing of it.",
        is_stored_if_default=False,
    )
    hold_for_pilot_s: float = key(
        300.0, "After a run, how long to hold depth for a pilot with no joystick on.", 0, 3600
    )
