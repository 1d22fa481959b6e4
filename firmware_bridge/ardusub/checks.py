"""Bring-up: is this vehicle fit to be driven? And, only when asked, depth hold and arming."""

import math
from collections.abc import Callable

from ..errors import LinkError
from ..link import Check
from .channel import ANSWER_WAIT_S, HEARTBEAT_PERIOD_S, STATE_WAIT_S, Channel, Wait
from .leak import check_dry, leak_parameter_names
from .mount import mount_parameter_names, mount_tilt_deg, tilt_problem
from .navigation import QUALITY_FROM, QUALITY_PARAMETER
from .operator import STREAM_GAP_S
from .rates import RATE_PARAMETERS
from .setup_problems import STATION_ID_NAMES, dive_problem, joystick_problem, parameter_problem
from .telemetry import telemetry_requests
from .wire import DEPTH_HOLD, Message, command_message, mavlink, parameter_request

OLDEST_VERSION, NEWEST_VERSION = (4, 0), (4, 7)
HEARTBEAT_WAIT_S = 5.0
ATTEMPTS, OPTIONAL_ATTEMPTS = 5, 3
NEUTRAL_FIRST_S = 0.7
FAILSAFE_QUOTED_S = 30.0
STATION_WAIT_S = 1.1 * HEARTBEAT_PERIOD_S
NEEDED_PARAMETERS = ("FS_PILOT_INPUT", "FS_PILOT_TIMEOUT", "FS_GCS_ENABLE", "FS_LEAK_ENABLE")
OTHER_PARAMETERS = ("MAV_GCS_SYSID_HI",)
_RESULTS = {1: "try later", 2: "denied", 3: "unsupported", 4: "failed"}
_STATION_ACTIONS = {0: "is ignored", 1: "warns", 2: "disarms", 3: "holds depth", 4: "surfaces"}


class BringUp:
    def __init__(self, channel: Channel, wait: Wait, tell: Callable[[str], None]) -> None:
        self._channel, self._wait, self._tell = channel, wait, tell
        self._vehicle, self._settings = channel.vehicle, channel.settings
        self.has_armed = False
        """Whether we have sent the order to arm, whatever came of it."""
        self._answered_at_s = math.inf
        self._dry: Check | None = None

    def identify(self) -> list[Check]:
        """Hear the autopilot, and learn its version, parameters and gain."""
        vehicle, channel = self._vehicle, self._channel
        began_s = channel.clock.now_s()
        channel.bytes_heard = channel.frames_heard = 0
        if not self._wait(lambda: vehicle.heartbeat_at_s >= began_s, HEARTBEAT_WAIT_S):
            raise LinkError(self._explain_silence())
        if not vehicle.is_ardusub:
            raise LinkError(
                "This autopilot runs ArduPilot, but not ArduSub. Check the port.", "firmware"
            )
        # Only now is there sure to be someone to hear it, and to pass us the operator's sticks.
        channel.announce(at_once=True)
        listened_at_s = channel.clock.now_s() + STREAM_GAP_S
        for _ in range(ATTEMPTS):
            channel.send(*self._questions())
            if self._wait(lambda: not self._unanswered(began_s), ANSWER_WAIT_S):
                break
        else:
            raise LinkError(
                f"The autopilot is heard, but did not tell {', '.join(self._unanswered(began_s))}. "
                "Check that this connection works both ways, and that no other program shares it."
            )
        self._answered_at_s = channel.clock.now_s()
        self._wait(lambda: channel.has_joystick, listened_at_s - channel.clock.now_s())
        version = vehicle.version or (0, 0, 0)
        name = "ArduSub {}.{}.{}".format(*version)
        if not OLDEST_VERSION <= version[:2] <= NEWEST_VERSION:
            raise LinkError(
                f"The vehicle runs {name}, and pilotfish knows how 4.0 to 4.7 fail safe. "
                "Install one of those.",
                "firmware",
            )
        return [
            Check("link", f"autopilot heard as system {self._settings.vehicle_id}"),
            Check("firmware", name),
        ]

    def learn_sticks_and_sensors(self) -> None:
        """Ask for the parameters that give the channels and the altimeter their meaning."""
        names, button = [*RATE_PARAMETERS], self._settings.hand_back_button
        names += [QUALITY_PARAMETER] if self._vehicle.is_at_least(QUALITY_FROM) else []
        self._ask_for(names + ([f"BTN{button}_FUNCTION"] if button >= 0 else []))

    def check_fitness(self) -> list[Check]:
        vehicle, values, settings = self._vehicle, self._vehicle.parameters, self._settings
        if settings.is_dive and values["FS_PILOT_INPUT"] != 2:
            self._wait(lambda: self._channel.station_heard, STATION_WAIT_S)
        if error := parameter_problem(self._channel):
            raise error
        if problem := joystick_problem(vehicle, settings):
            raise LinkError(problem, "arming")
        self._refuse_dive_in_surftrak()
        action = "disarms" if values["FS_PILOT_INPUT"] == 2 else "goes neutral"
        station_action = _STATION_ACTIONS.get(int(values["FS_GCS_ENABLE"]), "has an unknown effect")
        finding = (
            f"obeys system {self._settings.station_id}; {action} {values['FS_PILOT_TIMEOUT']:g} s "
            f"after commands stop; a lost ground station {station_action}"
        )
        self._ask_for([*leak_parameter_names(vehicle), *mount_parameter_names(vehicle)])
        return [Check("failsafe", finding)]

    def check_camera(self) -> list[Check]:
        wanted_deg, tilt_deg = self._settings.camera_tilt_deg, mount_tilt_deg(self._vehicle)
        if problem := tilt_problem(self._vehicle, wanted_deg):
            raise LinkError(
                f"The camera is not at the profile's tilt: {problem}. Tilt it there, or set "
                "camera.tilt_deg. For a camera that is not on the mount, set camera_on_mount = "
                "false under [ardusub].",
                "camera",
            )
        if wanted_deg is None:
            return []
        if tilt_deg is None:
            return [Check("mount", "NONE is set up, so the camera's tilt cannot be checked")]
        return [Check("mount", f"the camera points {round(tilt_deg)} degrees below the horizon")]

    def check_hand_back(self) -> list[Check]:
        button = self._settings.hand_back_button
        if button < 0:
            return []
        finding = f"button {button} hands back after a takeover"
        if not self._channel.has_joystick:
            finding = (
                f"button {button} CANNOT hand back while no joystick's messages reach this port"
            )
        return [Check("hand-back", finding)]

    def check_dry(self) -> Check:
        if self._dry is None:  # A reconnection before the start does not wait all over again.
            self._dry = check_dry(self._channel, self._wait, self._answered_at_s, self._tell)
        return self._dry

    def arm_in_depth_hold(self) -> None:
        vehicle, channel, vehicle_id = self._vehicle, self._channel, self._settings.vehicle_id
        if vehicle.holds_depth:
            return
        # Arming with the pilot-input failsafe tripped would leave the vehicle without it.
        began_s = channel.clock.now_s()
        self._wait(lambda: False, NEUTRAL_FIRST_S)
        self._wait(lambda: not vehicle.in_failsafe, STATE_WAIT_S)
        if vehicle.in_failsafe or vehicle.alarms:
            said = vehicle.quote(began_s - FAILSAFE_QUOTED_S)
            raise LinkError(
                f"The vehicle is in a failsafe, so it was not armed.{said} "
                "Look in the ground station for a leak, a low battery or a failed sensor.",
                "failsafe",
            )
        self._refuse_dive_in_surftrak()
        if not vehicle.is_in_drivable_mode:
            custom = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
            order = command_message(vehicle_id, mavlink.MAV_CMD_DO_SET_MODE, custom, DEPTH_HOLD)
            self._command("enter depth hold", order, lambda: vehicle.mode == DEPTH_HOLD)
        if not vehicle.armed:
            order = command_message(vehicle_id, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)
            self._command("arm", order, lambda: vehicle.armed)

    def describe(self) -> Check:
        channel = self._channel
        # A station without a joystick shows itself only once a second.
        self._wait(lambda: channel.station_heard, STATION_WAIT_S)
        if channel.has_joystick:
            heard = "the pilot's joystick is heard"
        elif channel.station_heard:
            heard = "a ground station is heard, but NO joystick"
        else:
            heard = "NO ground station is heard, so there is no pilot or tether to watch"
        return Check("arming", f"{self._vehicle.describe()}; gain {channel.gain:.0%}; {heard}")

    def _refuse_dive_in_surftrak(self) -> None:
        if problem := dive_problem(self._vehicle, self._settings):
            raise LinkError(problem, "arming")

    def _ask_for(self, names: list[str]) -> None:
        """Ask for parameters that a vehicle may lack, and then gives no reply for."""
        known, vehicle_id = self._vehicle.parameters, self._settings.vehicle_id
        for _ in range(OPTIONAL_ATTEMPTS):
            if missing := [name for name in names if name not in known]:
                self._channel.send(*(parameter_request(vehicle_id, name) for name in missing))
                self._wait(lambda: all(name in known for name in names), ANSWER_WAIT_S)

    def _command(self, purpose: str, order: Message, is_done: Callable[[], bool]) -> None:
        vehicle, channel = self._vehicle, self._channel
        began_s = channel.clock.now_s()
        vehicle.results.pop(order.command, None)
        for _ in range(ATTEMPTS):
            if channel.operator.is_steering(channel.clock.now_s()):
                raise LinkError(
                    f"The pilot is steering ({channel.operator.steering}), so the vehicle was not "
                    f"asked to {purpose}. Let go of the sticks and start again.",
                    "arming",
                )
            self.has_armed |= order.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM
            channel.send(order)
            if self._wait(lambda: order.command in vehicle.results or is_done(), ANSWER_WAIT_S):
                break
        result = vehicle.results.get(order.command)
        # Only the heartbeat proves it. After a refusal, the reason may still be on its way.
        if self._wait(is_done, ANSWER_WAIT_S if result else STATE_WAIT_S) and not result:
            return
        if result:
            outcome = f"refused to {purpose} ({_RESULTS.get(result, f'result {result}')})"
        else:
            outcome = f"was asked to {purpose}, but its heartbeat says {vehicle.describe()}"
        raise LinkError(
            f"The vehicle {outcome}.{vehicle.quote(began_s, mavlink.MAV_SEVERITY_INFO)} "
            "Put that right in the ground station, and start again.",
            "arming",
        )

    def _questions(self) -> list[Message]:
        vehicle_id = self._settings.vehicle_id
        names = OTHER_PARAMETERS + STATION_ID_NAMES + NEEDED_PARAMETERS
        reads = [parameter_request(vehicle_id, name) for name in names]
        version = mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION
        ask_version = command_message(vehicle_id, mavlink.MAV_CMD_REQUEST_MESSAGE, version)
        return [*reads, ask_version, *telemetry_requests(vehicle_id)]

    def _unanswered(self, since_s: float) -> list[str]:
        vehicle = self._vehicle
        answered = {
            "its version": vehicle.version is not None,
            "its gain": vehicle.gain_at_s >= since_s and "InputHold" in vehicle.named,
            " or ".join(STATION_ID_NAMES): any(map(vehicle.parameters.get, STATION_ID_NAMES)),
        } | {name: name in vehicle.parameters for name in NEEDED_PARAMETERS}
        return [name for name, is_known in answered.items() if not is_known]

    def _explain_silence(self) -> str:
        channel = self._channel
        if channel.other_autopilot_id is not None:
            return (
                f"The autopilot here is system {channel.other_autopilot_id}, not "
                f"{self._settings.vehicle_id}. If it is the right vehicle, set vehicle_id = "
                f"{channel.other_autopilot_id} under [ardusub] in the profile."
            )
        if channel.frames_heard:
            return (
                f"MAVLink arrives, but no heartbeat from the autopilot in {HEARTBEAT_WAIT_S:g} s. "
                "Check in BlueOS that the autopilot is running."
            )
        if channel.bytes_heard:
            return (
                f"{channel.bytes_heard} bytes but no frames of MAVLink in {HEARTBEAT_WAIT_S:g} s. "
                "Check the baud rate, and that this port is the autopilot's and not the video's."
            )
        return (
            f"No bytes from the vehicle in {HEARTBEAT_WAIT_S:g} s. Check power, tether and "
            "firewall, and that BlueOS has a MAVLink endpoint for pilotfish alone: the ground "
            "station keeps port 14550."
        )
