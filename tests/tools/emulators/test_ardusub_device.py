"""The emulated autopilot gets what real ArduSub got, and must answer as it did."""

import csv
import json
from bisect import bisect_left
from itertools import groupby

import numpy as np
import pytest

from pilotfish.firmware_bridge.ardusub.wire import (
    DEPTH_HOLD,
    MANUAL,
    NEUTRAL,
    Axes,
    Parser,
    Sender,
    decode,
    sticks_message,
)
from pilotfish.tools.emulators.devices.ardusub.device import ArduSubDevice
from tests.firmware_bridge.ardusub.rig import BLUEROV2

CAPTURES = [
    "01_connect",
    "02_arm_modes_disarm",
    "03_steps",
    "04_wrong_sysid",
    "05_two_senders",
    "06_commands_stop",
    "06_commands_stop_pilot_failsafe_on",
    "07_heartbeat_stops",
    "08_arm_without_input_pilot_failsafe_on",
    "09_short_timeout_pilot_failsafe_on",
    "10_pilot_on_second_port",
]
JITTER_S = 0.15
"""The captures were timed at the client, and one failsafe is checked three times a second."""
SAMPLED = ("SERVO_OUTPUT_RAW", "HEARTBEAT", "RC_CHANNELS")
UPTIME_S = 60
MOTIONS = ("surge_m_per_s", "sway_m_per_s", "down_m_per_s", "yaw_rate_rad_s")
MODELLED_TEXTS = ("Lost manual", "MYGCS", "No such mode", "No ap_message")


class RecordedStation:
    def __init__(self):
        self.data = b""

    def advance(self, now_s):
        data, self.data = self.data, b""
        return data


def event_of(message, parameters):
    match message.get_type():
        case "COMMAND_ACK":
            return "ack", message.command, message.result, message.target_system
        case "STATUSTEXT" if message.text.startswith(MODELLED_TEXTS):
            return "text", message.severity, message.text
        case "PARAM_VALUE" if message.param_id in parameters:
            return "parameter", message.param_id, message.param_value
        case "AUTOPILOT_VERSION":
            return "version", message.flight_sw_version
        case "MANUAL_CONTROL":
            return "forwarded", message.r
    return None


def in_order(events):
    """Of a forwarded stream only each new value counts: its first frame races our heartbeat."""
    first_s = dict(reversed(events))
    return sorted(
        {(event, first_s[event] if event[0] == "forwarded" else t_s) for event, t_s in events}
    )


def sample_of(message):
    match message.get_type():
        case "HEARTBEAT":
            return message.type, message.base_mode, message.custom_mode, message.system_status
        case "RC_CHANNELS":
            # Before its first input, 4.5.6 reports 0 for what it treats as neutral.
            return [getattr(message, f"chan{n}_raw") or 1500 for n in range(3, 7)]
    return [getattr(message, f"servo{n}_raw") for n in range(1, 7)]


@pytest.mark.parametrize("version", [(4, 0, 2), (4, 5, 6)], ids=["4.0.2", "4.5.6"])
@pytest.mark.parametrize("name", CAPTURES)
def test_it_agrees_with_the_capture(shared_data, version, name):
    path = shared_data / "ardusub" / "sitl-{}.{}.{}".format(*version) / f"{name}.jsonl"
    records = [json.loads(line) for line in path.read_text().splitlines()]
    device, parser = ArduSubDevice(BLUEROV2, version), Parser()
    device.station = RecordedStation()
    if name < "08" and not name.endswith("failsafe_on"):
        # The stock simulator reports the parameter, but is built without that failsafe.
        device.autopilot.parameters = device.parameters | {"FS_PILOT_INPUT": 0}

    real_events, events, real_samples, states = [], [], [], []
    for record in records:
        t_s, frame = record["t"], bytes.fromhex(record.get("hex", ""))
        if record["dir"] == "to_vehicle":
            device.feed(frame, t_s)
        elif record["dir"] == "pilot_to_vehicle":
            device.station.data += frame
        elif frame and record["name"] != "BAD_DATA" and (message := decode(frame)):
            if event := event_of(message, device.parameters):
                real_events.append((event, t_s))
            elif record["name"] in SAMPLED and record["src"] == [1, 1]:
                real_samples.append((t_s, record["name"], sample_of(message)))
        if states and record["dir"] == "from_vehicle" and t_s < states[-1][0] + 0.02:
            continue
        for message in parser.feed(device.advance(t_s)):
            if event := event_of(message, device.parameters):
                events.append((event, t_s))
        state = {kind: sample_of(device._telemetry(kind, 0)[0]) for kind in SAMPLED}
        states.append((t_s, state))

    events, real_events = in_order(events), in_order(real_events)
    assert [event for event, _ in events] == [event for event, _ in real_events]
    for (_, t_s), (_, real_t_s) in zip(events, real_events, strict=True):
        assert t_s == pytest.approx(real_t_s, abs=2 * JITTER_S)

    times_s = [t_s for t_s, _ in states]
    assert len(real_samples) > 20
    for t_s, kind, real in real_samples:
        first, last = (bisect_left(times_s, t_s + shift) for shift in (-2 * JITTER_S, JITTER_S))
        near = [state for _, state in states[max(0, first - 1) : last + 1]]
        is_stabilised = any(state["HEARTBEAT"][2] != MANUAL for state in near)
        if kind != "SERVO_OUTPUT_RAW" or not is_stabilised:
            assert real in [state[kind] for state in near], (t_s, kind)


def test_version_4_0_starts_silent_and_on_mavlink_1():
    old, new = ArduSubDevice(BLUEROV2, (4, 0, 2)), ArduSubDevice(BLUEROV2)
    assert [m.get_msgbuf()[0] for m in Parser().feed(old.advance(0))] == [0xFE]
    assert {m.get_msgbuf()[0] for m in Parser().feed(new.advance(0))} == {0xFD}
    old.feed(bytes.fromhex("fd0b000000ffbf450000f4010000f40100000000019aaa"), 0.5)
    assert old.advance(1)[0] == 0xFD


def table(shared_data, name):
    with open(shared_data / "ardusub" / "sitl-4.5.6" / name, newline="") as file:
        return list(csv.DictReader(file))


def submerged():
    """Armed in depth hold, and long past its boot."""
    device = ArduSubDevice(BLUEROV2)
    device.parameters["FS_PILOT_INPUT"] = device.parameters["FS_GCS_ENABLE"] = 0
    device.autopilot.armed, device.autopilot.mode = True, DEPTH_HOLD
    device.advance(UPTIME_S)
    return device


def test_a_leak_shows_as_in_the_recording(shared_data):
    rows, device, parser = table(shared_data, "leak.csv"), submerged(), Parser()
    [wet_s] = [float(row["t_s"]) for row in rows if "gets wet" in row["message"]]
    texts, statuses = [], set()
    for t_s in np.arange(0, float(rows[-1]["t_s"]), 0.02):
        device.leak = t_s >= wet_s
        for message in parser.feed(device.advance(UPTIME_S + t_s)):
            if message.get_type() == "STATUSTEXT":
                texts.append((t_s, str(message.severity), message.text))
            elif message.get_type() == "HEARTBEAT":
                statuses.add(str(message.system_status))
    real = [row for row in rows if row["message"] == "STATUSTEXT"]
    assert statuses == {row["status_or_severity"] for row in rows if row["message"] == "HEARTBEAT"}
    assert [text[1:] for text in texts] == [(r["status_or_severity"], r["text"]) for r in real]
    gaps_s = np.diff([wet_s, *(float(row["t_s"]) for row in real)])
    assert np.diff([wet_s, *(text[0] for text in texts)]) == pytest.approx(gaps_s, abs=0.35)


def steady_m_per_s(force_n, drag):
    linear, quadratic = drag
    return np.sign(force_n) * max(np.roots([quadratic, linear, -abs(force_n)]))


def test_each_stick_in_depth_hold_settles_as_in_the_recording(shared_data):
    device, compared = submerged(), 0
    rows = table(shared_data, "depth_hold_steps.csv")
    for sticks, step in groupby(rows, lambda row: Axes(*(int(row[f"stick_{a}"]) for a in "xyzr"))):
        real, emulated = [], []
        for row in step:
            now_s = UPTIME_S + float(row["t_s"])
            device.feed(Sender(255, 190).pack(sticks_message(1, sticks)), now_s)
            device.advance(now_s)
            real.append([float(row[name]) for name in MOTIONS])
            yaw_rad_per_s = device.autopilot.yaw_demand_rad_per_s
            emulated.append([*device.force_n, -device.climb_m_per_s, yaw_rad_per_s])
        (surge, sway, down, yaw), ours = (np.mean(each[-25:], 0) for each in (real, emulated))
        # At 600 the real rate is still rising as its step ends. Real depth hunts by itself.
        if sticks != NEUTRAL:
            assert ours[3] == pytest.approx(yaw, abs=0.08 if abs(sticks.r) == 600 else 0.01), sticks
        if sticks.z != 500:
            assert ours[2] == pytest.approx(down, abs=0.15), sticks
        if sticks.x or sticks.y:
            drags = BLUEROV2.vehicle.surge_drag, BLUEROV2.vehicle.sway_drag
            speeds = list(map(steady_m_per_s, ours[:2], drags))
            assert speeds == pytest.approx([surge, sway], abs=0.05), sticks
        compared += sticks != NEUTRAL
    assert compared == 24
