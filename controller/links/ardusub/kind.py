"""The ArduSub link as a part of a robot, with its section of the profile."""

from ....firmware_bridge.clock import Clock
from ....firmware_bridge.link import Port
from ...faults import END, Fault
from ...interfaces import Drive, LinkKind, LinkOptions
from ...profile import Profile
from ...profile.schema import Section, key
from .sticks import Sticks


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
    hand_back_button: int = key(
        -1,
        "The joystick's button that resumes a run after a takeover. At -1 a takeover ends it.",
        -1,
        31,
        is_stored_if_default=False,
    )


class ArduSubSettings(Section):
    ardusub: ArduSub = key(ArduSub(), "The autopilot, and its ground station.")


class ArduSubKind(LinkKind):
    bodies = ("underwater",)
    can_arm = True
    settings = ArduSubSettings
    emulator = "pilotfish.tools.emulators.devices.ardusub.electronics:ArduSubElectronics"
    faults = {
        "tether_lost": Fault(END, "The ground station went silent", "Check the tether."),
        "camera_tilt": Fault(
            END, "The camera is not at the profile's tilt", "Tilt it back, or set camera.tilt_deg."
        ),
        "input_hold": Fault(
            END, "The pilot pressed input hold", "With the hold released, start a new run."
        ),
    }

    def open(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> Drive:
        from .drive import ArduSubDrive  # It needs pymavlink, which is an extra.

        return ArduSubDrive(profile, port, clock, options)

    def full_force(self, profile: Profile) -> tuple[float, ...]:
        """The autopilot does the mixing, so the lever and heave's force stay the profile's."""
        surge_n = Sticks(profile).full_surge_n
        yaw_nm = surge_n * profile.vehicle.max_yaw_nm / profile.vehicle.max_surge_n
        if "heave" not in profile.axes:
            return surge_n, yaw_nm
        return surge_n, yaw_nm, surge_n, profile.hover.max_heave_n


LINK = ArduSubKind()
