"""What in a vehicle's parameters and switches bars driving it, before a run and during one."""

from ..errors import LinkError
from .buttons import INERT_FUNCTIONS
from .channel import Channel, Settings
from .rates import four_axes_problem
from .vehicle_state import VehicleState
from .wire import SURFTRAK

PILOT_TIMEOUT_RANGE_S = (0.3, 3.0)
GAIN_TOLERANCE = 0.01
STATION_ID_NAMES = ("SYSID_MYGCS", "MAV_GCS_SYSID")
"""The obeyed system's parameter, before 4.7 and since. The one that is lacking gets no reply."""


def parameter_problem(channel: Channel) -> LinkError | None:
    settings, values = channel.settings, channel.vehicle.parameters
    for name in STATION_ID_NAMES:
        lowest = values.get(name, settings.station_id)
        if not lowest <= settings.station_id <= max(lowest, values.get("MAV_GCS_SYSID_HI", 0)):
            return LinkError(
                f"The vehicle obeys system {lowest:g} ({name}), and would silently ignore "
                f"pilotfish, which sends as {settings.station_id}. Set station_id = {lowest:g} "
                "under [ardusub] in the profile.",
                "firmware",
            )
    if values.get("FS_PILOT_INPUT") == 0:
        return LinkError(
            "FS_PILOT_INPUT is 0, so the last thrust would go on for ever if commands stopped. "
            "Set it to 2 (disarm) or 1 (neutral) in the ground station.",
            "failsafe",
        )
    # A ground station that watches a dive keeps its own failsafe from ever acting.
    is_watched = settings.is_dive and channel.station_heard
    station_acts = values.get("FS_GCS_ENABLE") in (2, 4) and not is_watched
    comes_up = values.get("FS_PILOT_INPUT", 2) == 2 or station_acts
    if (settings.is_dive or not settings.tethered) and not comes_up:
        lack = "a dive may have nobody" if settings.is_dive else "it has no tether"
        return LinkError(
            "With these failsafes the vehicle would go on holding its depth after a run, and "
            f"{lack} to bring it up. Set FS_PILOT_INPUT to 2 (disarm) in the ground station.",
            "failsafe",
        )
    shortest_s, longest_s = PILOT_TIMEOUT_RANGE_S
    timeout_s = values.get("FS_PILOT_TIMEOUT", longest_s)
    if not shortest_s <= timeout_s <= longest_s:
        return LinkError(
            f"FS_PILOT_TIMEOUT is {timeout_s:g} s: that is how long thrust goes on once commands "
            f"stop. Set it between {shortest_s:g} and {longest_s:g} in the ground station.",
            "failsafe",
        )
    if settings.has_four_axes and (problem := four_axes_problem(channel.vehicle)):
        return LinkError(problem, "firmware")
    return _hand_back_problem(channel.vehicle, settings.hand_back_button)


def _hand_back_problem(vehicle: VehicleState, button: int) -> LinkError | None:
    name = f"BTN{button}_FUNCTION"
    function = vehicle.parameters.get(name)
    if button < 0 or function in INERT_FUNCTIONS:
        return None
    found = f"The vehicle did not tell {name}, so it may lack that button."
    if function is not None:
        found = (
            f"{name} is {function:g}, so handing back would do that too, and doing that would "
            f"hand back. Set {name} to 0 (disabled) in the ground station."
        )
    return LinkError(f"{found} Or choose another hand_back_button under [ardusub].", "hand-back")


def dive_problem(vehicle: VehicleState, settings: Settings) -> str | None:
    if not (settings.is_dive and vehicle.mode == SURFTRAK):
        return None
    return (
        "The vehicle is in surftrak, where it sets its own depth, and a dive needs depth hold. "
        "pilotfish never switches out of surftrak: choose depth hold in the ground station."
    )


def joystick_problem(vehicle: VehicleState, settings: Settings) -> str | None:
    """Which joystick setting is wrong. They live on the vehicle, so they act on our sticks too."""
    if vehicle.holds_input:
        return (
            "Input hold is on, and adds its thrust to every command. "
            "Centre the sticks and press the input hold button."
        )
    if vehicle.named.get("RollPitch"):
        return "The sticks are set to roll and pitch, not to forward. Press the roll/pitch toggle."
    if vehicle.gain < settings.gain - GAIN_TOLERANCE:
        return (
            f"The pilot gain is {vehicle.gain:.0%}, below the {settings.gain:.0%} that the policy "
            "needs. Press gain up, or set gain under [ardusub] in the profile and train again."
        )
    return None
