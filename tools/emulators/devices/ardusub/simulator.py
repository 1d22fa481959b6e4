"""A seabed and a camera around real ArduSub, running in its own simulator.

The firmware moves the vehicle. This passes the host's bytes to it and back, reads its true pose
from SIM_STATE on the way, and films and scores that pose.
"""

import math
import time
from collections import deque

import numpy as np

from .....controller.profile import Profile, load_profile
from .....controller.profile.robot import make_profile
from .....controller.util.arrays import Floats, Frame
from .....firmware_bridge.ardusub.wire import (
    AUTOPILOT_COMPONENT,
    FULL_GAIN_US,
    NEUTRAL_US,
    Message,
    Parser,
    Sender,
    command_message,
    mavlink,
)
from .....firmware_bridge.errors import PilotfishError
from .....firmware_bridge.link import Port
from ....tasks.cable.hover.site import SITES, Site
from ....tasks.cable.hover.site_score import score_of

BOOT_LIMIT_S, ANSWER_LIMIT_S = 30.0, 10.0
ASK_EVERY_S = 1.0
RATES_HZ = {mavlink.MAVLINK_MSG_ID_SIM_STATE: 50, mavlink.MAVLINK_MSG_ID_RC_CHANNELS: 20}
OWN_COMPONENT = 192
LONGEST_RUN_S = 1800.0
REMEMBERED_POSES = 256
METRES_PER_DEGREE = 111_319.5
POSITION_LAG_S = 0.5
"""Positions come in steps of a centimetre, which would shake the picture. Velocity fills in."""
SCORE_EVERY_S = 0.1
AT_REST_S, HOST_GONE_S = 3.0, 2.0


class SimulatedArduSub:
    """Until the vehicle is first pushed ahead, turned or sent down, the site moves with it."""

    def __init__(self, profile: Profile, seed: int, port: Port, site: str | None = None) -> None:
        self.profile, self._port, self._kind = profile, port, SITES[site or "survey"]
        # A site has hills and water, which only a profile with four axes describes.
        limits = {"limits": load_profile("bluerov2").limits.to_table()}
        self._site_profile = make_profile({"hover": {}} | profile.to_table() | limits)
        self._parser = Parser()
        self._sender = Sender(profile.ardusub.vehicle_id, OWN_COMPONENT)
        self._is_armed = self._is_pushed = False
        self._state: Message = None
        self._now_s = self._state_at_s = self._asked_at_s = 0.0
        self._origin = self._first_position()
        self._east_north_m: Floats = np.zeros(2)
        self._heading_rad = 0.0
        self._tilt_camera()
        self.place(seed)

    def place(self, seed: int) -> None:
        """Lay a new cable under the vehicle, wherever it is."""
        self.seed, self.released = seed, False
        self._site = site = Site(self._site_profile, self._kind, seed, LONGEST_RUN_S)
        self._score = score_of(site)
        self._measures = self._score.measures()
        self._poses = deque([(self._now_s, site.start_pose)], REMEMBERED_POSES)
        self._anchor()

    def feed(self, data: bytes, now_s: float) -> None:
        self._port.write(data)

    def advance(self, now_s: float) -> bytes:
        self._now_s = now_s
        data, before = self._port.read(0), self._state
        self._take(data)
        if self._state is not before:
            self._move()
        elif now_s - max(self._state_at_s, self._asked_at_s) > ASK_EVERY_S:
            self._asked_at_s = now_s
            self._ask_for_pose()
        return data

    def frame(self, transport_s: float = 0.0) -> Frame:
        return self._site.frame(self._poses, self._now_s, transport_s)

    def has_finished(self, host_silent_s: float) -> bool:
        """A host on another of the simulator's ports is never heard, and a keeper never silent."""
        at_rest_s = self._now_s - self._pushed_at_s
        is_left = at_rest_s > AT_REST_S and host_silent_s > HOST_GONE_S
        return self.released and (is_left or at_rest_s > self.profile.safety.patience_s + AT_REST_S)

    def measures(self) -> dict[str, float]:
        """From the first push to the last."""
        return self._measures

    def _anchor(self) -> None:
        self._start_east_north_m = self._east_north_m.copy()
        self._start_heading_rad, self._start_height_m = self._heading_rad, float(self._state.alt)
        self._pushed_at_s = self._scored_at_s = self._now_s

    def _move(self) -> None:
        state, now_s = self._state, self._now_s
        elapsed_s, self._state_at_s = now_s - self._state_at_s, now_s
        north_deg, east_deg = np.subtract((state.lat_int, state.lon_int), self._origin) * 1e-7
        east_deg *= math.cos(math.radians(state.lat_int * 1e-7))
        self._east_north_m += np.array([state.ve, state.vn]) * elapsed_s
        error_m = np.array([east_deg, north_deg]) * METRES_PER_DEGREE - self._east_north_m
        self._east_north_m += error_m * -math.expm1(-elapsed_s / POSITION_LAG_S)
        # The firmware's yaw is clockwise from north. Ours is counter-clockwise, and never wraps.
        self._heading_rad += math.remainder(math.pi / 2 - state.yaw - self._heading_rad, math.tau)
        self.released |= self._is_pushed
        if not self.released:
            self._anchor()
        pose = self._pose_in_scene()
        self._poses.append((now_s, pose))
        if self._is_pushed:
            self._pushed_at_s = now_s
        if (span_s := now_s - self._scored_at_s) >= SCORE_EVERY_S:
            self._score.add(pose, state.zgyro, span_s)
            if self._pushed_at_s > self._scored_at_s:
                self._measures = self._score.measures()
            self._scored_at_s = now_s

    def _pose_in_scene(self) -> Floats:
        turn_rad = float(self._site.start_pose[2]) - self._start_heading_rad
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        east_m, north_m = self._east_north_m - self._start_east_north_m
        moved_m = cos * east_m - sin * north_m, sin * east_m + cos * north_m
        sunk_m = self._start_height_m - float(self._state.alt)
        pose: Floats = self._site.start_pose + np.array(
            [*moved_m, self._heading_rad - self._start_heading_rad, sunk_m]
        )
        return pose

    def _take(self, data: bytes) -> bool:
        """True if the autopilot spoke."""
        ardusub, source = (
            self.profile.ardusub,
            (self.profile.ardusub.vehicle_id, AUTOPILOT_COMPONENT),
        )
        messages = [
            message
            for message in self._parser.feed(data)
            if (message.get_srcSystem(), message.get_srcComponent()) == source
        ]
        for message in messages:
            match message.get_type():
                case "SIM_STATE":
                    self._state = message
                case "HEARTBEAT":
                    self._is_armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                case "RC_CHANNELS":
                    rest_us = ardusub.stick_rest * ardusub.gain * FULL_GAIN_US
                    pulses_us = [message.chan4_raw, message.chan5_raw]
                    pulses_us += [message.chan3_raw] * bool(self._kind.start)
                    is_off_centre = any(abs(us - NEUTRAL_US) > rest_us for us in pulses_us if us)
                    self._is_pushed = self._is_armed and is_off_centre
        return bool(messages)

    def _first_position(self) -> tuple[int, int]:
        """Only a simulator knows its true pose, so a real vehicle is never mistaken for one."""
        deadline_s, is_heard = time.monotonic() + BOOT_LIMIT_S, False
        while self._state is None and time.monotonic() < deadline_s:
            self._ask_for_pose()
            ask_again_s = time.monotonic() + ASK_EVERY_S
            while self._state is None and time.monotonic() < ask_again_s:
                if self._take(self._port.read(0.1)) and not is_heard:
                    deadline_s, is_heard = time.monotonic() + ANSWER_LIMIT_S, True
        if self._state is None or not (self._state.lat_int or self._state.lon_int):
            found = "sends no true position (SIM_STATE)" if is_heard else "does not answer"
            raise PilotfishError(
                f"The autopilot {found}. --autopilot takes a MAVLink port of ArduSub 4.5 or later, "
                f"running in its simulator as system {self.profile.ardusub.vehicle_id}, such as "
                "tcp://127.0.0.1:5760."
            )
        return self._state.lat_int, self._state.lon_int

    def _ask_for_pose(self) -> None:
        vehicle_id, command = self.profile.ardusub.vehicle_id, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
        for number, rate_hz in RATES_HZ.items():
            self._send(command_message(vehicle_id, command, number, 1e6 / rate_hz))

    def _tilt_camera(self) -> None:
        """As the person who prepares the dive would."""
        tilt = command_message(
            self.profile.ardusub.vehicle_id,
            mavlink.MAV_CMD_DO_MOUNT_CONTROL,
            -self.profile.camera.tilt_deg,
        )
        tilt.param7 = mavlink.MAV_MOUNT_MODE_MAVLINK_TARGETING
        self._send(tilt)

    def _send(self, message: Message) -> None:
        self._port.write(self._sender.pack(message))
