"""Requests for what the vehicle does not tell unasked: fast telemetry, and what its buttons do."""

import math

from .channel import Channel
from .wire import AUTOPILOT_COMPONENT, Message, command_message, mavlink, parameter_request

STATUS_STREAM_HZ = 2
MESSAGE_RATES_HZ = {
    mavlink.MAVLINK_MSG_ID_RC_CHANNELS: 20,
    mavlink.MAVLINK_MSG_ID_ATTITUDE: 20,
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 20,
    mavlink.MAVLINK_MSG_ID_DISTANCE_SENSOR: 10,
}
SLOW_ECHO_S, SLOW_DEPTH_PERIOD_S = 0.3, 0.15
RATES_RETRY_S = 2.0
BUTTON_RETRY_S, BUTTON_PATIENCE_S = 0.3, 2.0


def telemetry_requests(vehicle_id: int) -> list[Message]:
    """Requests that last until a reboot. The gain needs a whole stream, and 4.0 starts silent."""
    stream = mavlink.MAV_DATA_STREAM_EXTENDED_STATUS, STATUS_STREAM_HZ, 1
    status = mavlink.MAVLink_request_data_stream_message(vehicle_id, AUTOPILOT_COMPONENT, *stream)
    return [status] + [
        command_message(vehicle_id, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate_hz)
        for number, rate_hz in MESSAGE_RATES_HZ.items()
    ]


class Requests:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._vehicle_id = channel, channel.settings.vehicle_id
        self.rates_asked_at_s = self._buttons_asked_at_s = -math.inf

    def send_due(self) -> None:
        channel, now_s = self._channel, self._channel.clock.now_s()
        # QGroundControl sets its own rates whenever it connects.
        depth = channel.navigation.depth
        is_slow = now_s - min(channel.operator.echo_at_s, depth.at_s) > SLOW_ECHO_S
        is_slow |= depth.period_s > SLOW_DEPTH_PERIOD_S
        if is_slow and now_s - self.rates_asked_at_s > RATES_RETRY_S:
            self.rates_asked_at_s = now_s
            channel.send(*telemetry_requests(self._vehicle_id))
        names = channel.operator.buttons.parameter_names(now_s - BUTTON_PATIENCE_S)
        missing = [name for name in names if name not in channel.vehicle.parameters]
        if missing and now_s - self._buttons_asked_at_s > BUTTON_RETRY_S:
            self._buttons_asked_at_s = now_s
            channel.send(*(parameter_request(self._vehicle_id, name) for name in missing))
