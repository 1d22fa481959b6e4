"""The underwater vehicle as a part of a robot."""

from collections.abc import Collection

from ....firmware_bridge.link import Telemetry
from ...faults import END, URGENT, Fault, Faults
from ...interfaces import Body, Command
from ...profile import Profile
from ...profile.schema import Section, key
from .settings import Vehicle
from .thrusters import REFERENCE_THRUSTERS, ThrustCurve, Thruster, check_layout


class DepthLimit(Section):
    max_depth_m: float = key(10.0, "Stop below this depth, where it is reported.", 0.1, 11_000)


class UnderwaterSettings(Section):
    safety: DepthLimit = key(DepthLimit(), "")
    vehicle: Vehicle = key(Vehicle(), "Dynamics, and how well they are known.")
    thrust_curve: ThrustCurve = key(ThrustCurve(), "Force against pulse width.")
    thrusters: tuple[Thruster, ...] = key(
        REFERENCE_THRUSTERS, "One table for each thruster. An autopilot mixes for itself."
    )


class Underwater(Body):
    name = "underwater"
    axes: tuple[str, ...] = ("surge", "yaw")
    ahead: Command = (1, 0)
    rightward: Command = (0, 1)
    model_section = "vehicle"
    settings: type[Section] = UnderwaterSettings
    faults = {
        "leak": Fault(
            END, "The leak sensor is wet", "Surface and power down now.", True, precedence=URGENT
        ),
        "wrong_way": Fault(
            END,
            "The vehicle does not move as it is told to",
            "Check each thruster with `pilotfish doctor --pulse`, the camera's mounting and any "
            "buoyancy in the profile, and that no tether or current holds it.",
            True,
        ),
        "too_deep": Fault(
            END,
            "The vehicle passed its depth limit",
            "Check its buoyancy, or safety.max_depth_m.",
            True,
        ),
    }

    def check(self, profile: Profile) -> None:
        check_layout(profile.thrusters, profile.thrust_curve)

    def idle_guards(self, profile: Profile, measured: Collection[str]) -> dict[str, str]:
        return {} if "depth_m" in measured else {"max_depth_m": "this link reports no depth"}

    def faults_in(self, telemetry: Telemetry, profile: Profile) -> Faults:
        depth_m, limit_m = telemetry.depth_m, profile.safety.max_depth_m
        is_too_deep = depth_m is not None and depth_m > limit_m
        return (("too_deep", f"{depth_m:.1f} m of {limit_m:g} m"),) if is_too_deep else ()


UNDERWATER = Underwater()
