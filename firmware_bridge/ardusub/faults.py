"""What is wrong with a vehicle, judged from what has been heard. Nothing here sends."""

from typing import NamedTuple

from .channel import STATE_WAIT_S, STATION_SILENT_S, Channel
from .mount import tilt_problem
from .setup_problems import dive_problem, joystick_problem, parameter_problem
from .wire import MANUAL

MAX_LOST_SHARE = MAX_OVERWRITTEN_SHARE = 0.4
QUOTED_S = 5.0
"""How far back a fault quotes the vehicle's own warnings."""

Fault = tuple[str, str]
TETHER_LOST = "tether_lost", f"nothing for {STATION_SILENT_S:g} s"


class Charge(NamedTuple):
    """When the link took charge of the vehicle, and in which mode."""

    since_s: float
    mode: int


def reason_to_yield(
    channel: Channel, charge: Charge | None, driving_since_s: float | None
) -> Fault | None:
    """Why the link must fall silent. An argument is None while its phase does not apply."""
    vehicle, operator = channel.vehicle, channel.operator
    if driving_since_s is not None and operator.steered_at_s >= driving_since_s:
        return "pilot_takeover", f"a stick moved ({operator.steering})"
    if channel.tether_lost:
        return TETHER_LOST
    if charge is None or (vehicle.armed and vehicle.mode == charge.mode and not vehicle.restarted):
        return None
    return _why_out_of_our_hands(channel, charge.since_s)


def reason_to_end_pause(channel: Channel, since_s: float) -> Fault | None:
    """Why a vehicle that the operator took can no longer be handed back."""
    vehicle = channel.vehicle
    if channel.tether_lost:
        return TETHER_LOST
    if vehicle.restarted or vehicle.in_failsafe or not vehicle.armed:
        return _why_out_of_our_hands(channel, since_s)
    return ("input_hold", "") if _saw_input_hold(channel, since_s) else None


def _why_out_of_our_hands(channel: Channel, in_charge_since_s: float) -> Fault:
    vehicle, now_s = channel.vehicle, channel.clock.now_s()
    after_outage = vehicle.back_at_s > max(in_charge_since_s, now_s - STATE_WAIT_S)
    disarmed_in_outage = after_outage and not vehicle.armed
    if vehicle.restarted or (disarmed_in_outage and vehicle.mode == MANUAL):
        return "rebooted", "it is disarmed, and only a new run may arm it"
    detail = f"the vehicle is now {vehicle.describe()}.{vehicle.quote(now_s - QUOTED_S)}"
    return "failsafe" if vehicle.in_failsafe or disarmed_in_outage else "pilot_takeover", detail


def why_not_ready(channel: Channel, minds_sticks: bool = True) -> str | None:
    vehicle, operator, now_s = channel.vehicle, channel.operator, channel.clock.now_s()
    if not vehicle.holds_depth:
        return f"it is {vehicle.describe()}. Arm it in depth hold, or add --arm."
    if problem := dive_problem(vehicle, channel.settings):
        return problem
    if minds_sticks and operator.is_steering(now_s):
        return f"the pilot is steering ({operator.steering}). Let go to hand over."
    if operator.is_unseen(now_s):
        return (
            "a joystick is sending, but its messages do not reach this port, so the two "
            "would fight. Switch the joystick off in the ground station."
        )
    if problem := tilt_problem(vehicle, channel.settings.camera_tilt_deg):
        return f"{problem}. Tilt the camera there."
    return _describe_failsafe(channel) if vehicle.in_failsafe else _settings_problem(channel)


def faults_while_driving(channel: Channel, since_s: float) -> list[Fault]:
    vehicle, operator, faults = channel.vehicle, channel.operator, []
    if vehicle.in_failsafe:
        faults.append(("failsafe", _describe_failsafe(channel)))
    if _saw_input_hold(channel, since_s):
        faults.append(("input_hold", ""))
    elif problem := _settings_problem(channel) or _fight_problem(channel):
        faults.append(("settings_changed", problem))
    if (share := operator.lost_share) > MAX_LOST_SHARE:
        faults.append(("link_garbled", f"{share:.0%} of our commands are lost or late"))
    if problem := tilt_problem(vehicle, channel.settings.camera_tilt_deg):
        faults.append(("camera_tilt", problem))
    return faults


def _saw_input_hold(channel: Channel, since_s: float) -> bool:
    vehicle, buttons = channel.vehicle, channel.operator.buttons
    return vehicle.holds_input or buttons.was_input_hold(since_s, vehicle.parameters)


def _fight_problem(channel: Channel) -> str | None:
    if channel.operator.overwritten_share <= MAX_OVERWRITTEN_SHARE:
        return None
    remedy = "Check the link's load and delay."
    if not channel.has_joystick:
        remedy = "Have the router pass the joystick's messages on to this port."
    elif not channel.can_override:
        remedy = "Upgrade to ArduSub 4.5, or run pilotfish on the vehicle's own computer."
    return f"another sender overwrites over {MAX_OVERWRITTEN_SHARE:.0%} of our commands. {remedy}"


def _settings_problem(channel: Channel) -> str | None:
    error = parameter_problem(channel)
    return str(error) if error else joystick_problem(channel.vehicle, channel.settings)


def _describe_failsafe(channel: Channel) -> str:
    said = channel.vehicle.quote(channel.clock.now_s() - QUOTED_S)
    return f"its heartbeat reports a failsafe.{said}"
