"""Bring-up, driving, faults and stops. Tests named `report` follow what users ran into."""

import math
import random

import pytest

from pilotfish.firmware_bridge.ardusub.wire import (
    DEPTH_HOLD,
    NEUTRAL,
    Parser,
    Sender,
    command_message,
    mavlink,
)
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button

from .rig import AHEAD, STILL, Dive


def refusal(dive, **options):
    with pytest.raises(LinkError) as caught:
        dive.connect(**options)
    assert dive.link.stop()
    assert set(dive.sticks_sent()) <= {NEUTRAL}
    return f"{caught.value.stage}: {caught.value}"


@pytest.mark.parametrize("version", [(4, 0, 2), (4, 1, 1), (4, 5, 6), (4, 7, 0)])
def test_each_version_is_armed_driven_and_stopped(version):
    dive = Dive(version)
    dive.device.depth_m, dive.device.battery_v, dive.device.yaw_rate_rad_per_s = 3.5, 15.2, 0.25
    parameters = dict(dive.device.parameters)
    dive.under_way()
    assert dive.checks["firmware"] == "ArduSub {}.{}.{}".format(*version)
    assert dive.device.command == pytest.approx(AHEAD, abs=0.06)
    telemetry = dive.telemetry
    assert (telemetry.depth_m, telemetry.battery_v, telemetry.yaw_rate_rad_per_s) == (
        3.5,
        15.2,
        0.25,
    )
    assert dive.link.stop()
    assert dive.device.command == STILL
    assert (dive.autopilot.armed, dive.autopilot.mode) == (True, DEPTH_HOLD)
    assert dive.device.parameters == parameters
    assert not dive.sent_of("PARAM_SET")


@pytest.mark.parametrize("version", [(3, 5, 4), (4, 8, 0)])
def test_other_versions_are_refused(version):
    assert "firmware: The vehicle runs ArduSub" in refusal(Dive(version), arm=True)


def test_without_arm_it_only_looks_and_then_waits_for_the_operator():
    dive = Dive(joystick=True).connect()
    assert dive.checks["arming"] == "disarmed, in manual; gain 50%; the pilot's joystick is heard"
    assert not dive.sticks_sent()
    assert "disarmed, in manual" in dive.tick(AHEAD, 1)["not_ready"]
    dive.station.press(Button.ARM)
    assert "is armed, in manual" in dive.tick(AHEAD, 1.5)["not_ready"]
    assert set(dive.sticks_sent()) == {NEUTRAL}
    dive.station.press(Button.DEPTH_HOLD)
    assert dive.tick(None, 0.5) == {}
    assert not dive.orders_sent()


def test_neutral_clears_the_tripped_failsafe_before_arming():
    dive = Dive()
    dive.idle(4)
    assert dive.autopilot.failsafes == {"pilot"}
    when_armed = []
    arm = dive.autopilot.arm
    dive.autopilot.arm = lambda: when_armed.append(set(dive.autopilot.failsafes)) or arm()
    dive.under_way()
    assert when_armed == [set()]


def test_an_accepted_arming_counts_only_once_the_heartbeat_shows_it():
    dive = Dive()
    dive.autopilot.arm = lambda: True
    assert "heartbeat says disarmed" in refusal(dive, arm=True)


def test_bring_up_survives_a_lossy_link():
    dive = Dive()
    dive.wire.to_device.drop_share = dive.wire.to_host.flip_share = 0.004
    assert dive.under_way().autopilot.armed


@pytest.mark.parametrize(
    ("name", "value"), [("FS_PILOT_INPUT", 0), ("FS_PILOT_TIMEOUT", 30), ("FS_PILOT_TIMEOUT", 0.1)]
)
def test_unsafe_failsafe_parameters_are_refused_and_left_alone(name, value):
    dive = Dive()
    dive.device.parameters[name] = value
    assert f"failsafe: {name} is {value}" in refusal(dive, arm=True)
    assert (dive.device.parameters[name], dive.orders_sent()) == (value, [])


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("gain", 0.25, "gain is 25%"),
        ("held", NEUTRAL._replace(x=300), "Input hold is on"),
        ("roll_pitch", True, "roll and pitch"),
    ],
)
def test_joystick_settings_that_would_distort_commands_are_refused(name, value, words):
    dive = Dive()
    setattr(dive.autopilot, name, value)
    assert words in refusal(dive, arm=True)
    assert not dive.autopilot.armed


def test_a_vehicle_in_a_failsafe_is_not_armed():
    dive = Dive()
    dive.autopilot.failsafes.add("ekf")
    assert "in a failsafe" in refusal(dive, arm=True)
    assert not dive.orders_sent()


def test_another_vehicle_is_named_and_not_driven():
    dive = Dive(vehicle_id=2)
    assert "set vehicle_id = 1" in refusal(dive, arm=True)


def test_a_range_of_obeyed_systems_counts():
    dive = Dive((4, 7, 0))
    dive.device.parameters |= {"MAV_GCS_SYSID": 250, "MAV_GCS_SYSID_HI": 255}
    assert dive.under_way().device.command != STILL


def test_report_it_dives_when_armed_so_z_is_always_500_and_axes_are_clamped():
    dive = Dive().under_way()
    for outputs in [(2000, -32767), (math.nan, 500), (math.inf, 0), (999.6, 0.4)]:
        dive.link.exchange(outputs, 0.1)
    assert [(x, r) for x, _, _, r in dive.sticks_sent()[-4:]] == [
        (1000, -1000), (0, 0), (0, 0), (1000, 0)
    ]  # fmt: skip
    assert {(m.y, m.z, m.buttons) for m in dive.sent_of("MANUAL_CONTROL")} == {(0, 500, 0)}


@pytest.mark.parametrize(
    ("version", "name"), [((4, 5, 6), "SYSID_MYGCS"), ((4, 7, 0), "MAV_GCS_SYSID")]
)
def test_report_commands_from_the_wrong_system_are_ignored(version, name):
    dive = Dive(version, station_id=200)
    assert f"obeys system 255 ({name})" in refusal(dive, arm=True)
    dive = Dive(version, station_id=200)
    dive.device.parameters[name] = 200
    assert dive.under_way().device.command != STILL


def test_report_it_disarms_between_moves_so_commands_stream_at_any_policy_rate():
    dive = Dive()
    dive.device.parameters["FS_PILOT_TIMEOUT"] = 0.3
    dive.under_way().link.exchange(None, 0.1)
    dive.link.wait_until(dive.clock.now_s() + 4)
    assert dive.tick(AHEAD) == {}
    dive.idle(1.5)
    assert '"Lost manual control"' in dive.tick(AHEAD)["failsafe"]


def test_report_mode_flickers_so_only_the_autopilots_heartbeat_counts():
    dive = Dive(joystick=False)
    others = [(Sender(1, 194), 18, 8), (Sender(1, 100), 30, 8), (Sender(2, 1), 12, 3)]

    def chatter(now_s):
        for sender, kind, autopilot in others if round(now_s * 100) % 7 == 0 else ():
            heartbeat = mavlink.MAVLink_heartbeat_message(kind, autopilot, 128, DEPTH_HOLD, 4, 3)
            dive.wire.to_host.put(sender.pack(heartbeat), now_s)

    dive.clock.add_stepper(chatter)
    assert "disarmed, in manual" in dive.connect().tick(AHEAD)["not_ready"]
    dive.device.advance = lambda _: b""
    dive.tick(None, 1)
    assert dive.clock.now_s() - dive.telemetry.heard_at_s > 0.9


def test_report_it_will_not_arm_so_the_vehicles_own_reason_is_shown():
    dive = Dive()
    dive.autopilot.arming_refusal = "PreArm: Compass not calibrated\x1b"
    expected = 'refused to arm (failed). It says: "PreArm: Compass not calibrated".'
    assert expected in refusal(dive, arm=True)


def test_report_no_heartbeat_so_no_bytes_is_told_from_no_frames():
    dive = Dive()
    dive.wire.to_host.drop_share = 1
    assert "No bytes" in (message := refusal(dive))
    assert "14550" in message
    dive = Dive()
    dive.wire.to_host.flip_share = 1
    assert "bytes but no frames" in refusal(dive)
    dive = Dive()
    dive.wire.to_device.drop_share = 1
    assert "works both ways" in refusal(dive)


def test_a_higher_gain_is_followed_without_a_moment_of_more_thrust():
    dive = Dive(joystick=True).under_way()
    before, offsets_us = dive.drive.outputs(AHEAD)[0] * 0.2, []
    dive.clock.add_stepper(lambda _: offsets_us.append(dive.autopilot.offsets_us[0]))
    dive.station.press(Button.GAIN_UP, hold_s=0.4)
    assert dive.tick(AHEAD, 3) == {}
    assert dive.autopilot.gain == 0.75, "one press must count once"
    assert max(offsets_us) == pytest.approx(before, abs=1)
    assert max(offsets_us[-10:]) == pytest.approx(before, abs=1)


def test_the_lights_button_does_not_end_the_run():
    dive = Dive(joystick=True).under_way()
    dive.station.press(Button.LIGHTS, hold_s=3)
    assert dive.tick(AHEAD, 5) == {}
    assert dive.sticks_sent()[-1].x > 0


def set_parameter(dive):
    message = mavlink.MAVLink_param_set_message(1, 1, b"FS_PILOT_INPUT", 0, 9)
    dive.station.send(message)


def say_battery_is_low(dive):
    dive.autopilot.said.append((4, "Battery 1 is low 13.10V used 9000 mAh"))


@pytest.mark.parametrize(
    ("event", "fault", "words"),
    [
        (lambda dive: dive.station.press(Button.GAIN_DOWN), "settings_changed", "25%"),
        (set_parameter, "settings_changed", "FS_PILOT_INPUT"),
        (lambda dive: setattr(dive.device, "tilt", 0.7), "camera_tilt", "points 18 degrees"),
        (lambda dive: dive.autopilot.failsafes.add("ekf"), "failsafe", "reports a failsafe"),
        (say_battery_is_low, "low_battery", "13.10V"),
    ],
)
def test_a_fault_is_named_and_cuts_thrust_whatever_the_loop_asks(event, fault, words):
    dive = Dive(joystick=True).under_way()
    event(dive)
    assert words in dive.tick(AHEAD, 1.3)[fault]
    assert dive.device.command == STILL


@pytest.mark.parametrize("version", [(4, 0, 2), (4, 5, 6)])
def test_a_camera_at_20_degrees_is_refused_on_a_profile_that_says_45(version):
    dive = Dive(version)
    dive.device.tilt = 65 / 90
    assert "points 20 degrees below the horizon, and camera.tilt_deg is 45" in refusal(
        dive, arm=True
    )
    assert not dive.orders_sent()
    dive = Dive(version, camera_on_mount=False)
    dive.device.tilt = 65 / 90
    assert dive.under_way().device.command != STILL


def test_a_camera_tilted_away_before_the_first_thrust_holds_up_the_start():
    dive = Dive().connect(arm=True)
    right_tilt, dive.device.tilt = dive.device.tilt, 0.0
    assert "Tilt the camera" in dive.tick(None, 1)["not_ready"]
    dive.device.tilt = right_tilt
    assert dive.tick(AHEAD, 1) == {}


@pytest.mark.parametrize("version", [(4, 0, 2), (4, 5, 6)])
def test_after_a_reboot_nothing_is_armed_again(version):
    dive = Dive(version).under_way()
    dive.device.reboot(dive.clock.now_s())
    assert list(dive.tick(AHEAD, 2.5)) == ["rebooted"]
    dive.sent.clear()
    assert dive.link.stop()
    dive.link.connect()
    assert "rebooted" in dive.tick(AHEAD)
    assert not dive.sent


@pytest.mark.parametrize(("action", "faults"), [(1, []), (2, ["failsafe"])])
def test_after_an_outage_it_goes_on_only_if_the_vehicle_stayed_armed(action, faults):
    dive = Dive(joystick=False)
    dive.device.parameters["FS_PILOT_INPUT"] = action
    dive.under_way().wire.unplug()
    assert not dive.link.stop()
    dive.idle(4)
    dive.wire.replug()
    dive.wire.reopen()
    dive.sent.clear()
    dive.link.connect()
    assert set(dive.sticks_sent()) == {NEUTRAL}
    assert list(dive.tick(AHEAD)) == faults
    assert not dive.orders_sent()


def test_commands_that_do_not_arrive_are_noticed_before_the_failsafe():
    dive = Dive().under_way()
    dive.wire.to_device.drop_share = 1
    assert "lost or late" in dive.tick((0.6, 0), 2.2)["link_garbled"]
    assert dive.link.stop_doubt() and dive.autopilot.armed


def test_rates_that_the_ground_station_lowers_are_raised_again():
    dive = Dive(joystick=False).under_way()
    dive.station.send(command_message(1, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, 65, 5e6))
    dive.tick(AHEAD, 2.5)
    assert dive.link.stop()


@pytest.mark.parametrize("cut", range(23))
def test_the_stop_bytes_work_after_half_a_frame_even_on_a_trusting_parser(cut):
    stop = Dive().submerge().connect().link.stop_bytes()
    parser = mavlink.MAVLink(None)
    parser.robust_parsing = True
    last = parser.parse_buffer(stop[:cut] + stop)[-1]
    assert (last.get_srcSystem(), last.target, last.x, last.z, last.r) == (255, 1, 0, 500, 0)


def test_a_wiring_check_disarms_what_it_armed_and_nothing_else():
    for dive, stays_armed in ((Dive(), False), (Dive(joystick=False).submerge(), True)):
        dive.connect(arm=True, is_wiring_check=True).tick(None, 0.5)
        moved = []
        for _, outputs in dive.drive.motor_tests():
            dive.link.exchange(outputs, 0.1)
            dive.idle(0.1)
            moved.append([0.05 < share < 0.25 for share in dive.device.command])
        assert moved == [[True, False], [False, True]]
        assert dive.link.stop()
        assert dive.autopilot.armed == bool(dive.link.handover()) == stays_armed


def test_well_framed_nonsense_from_anyone_never_raises_or_passes_the_limits():
    rng = random.Random(0)
    numbers = [0, 1, 20, 22, 23, 30, 33, 65, 66, 69, 76, 77, 148, 251, 253]
    for _ in range(6):
        dive = Dive(joystick=True).under_way()
        for _ in range(150):
            kind = mavlink.mavlink_map[rng.choice(numbers)]
            payload = bytes(rng.choice((0, 1, 255, rng.randrange(256))) for _ in range(60))
            source = rng.choice(((1, 1), (255, 190)))
            body = bytes([60, 0, 0, 0, *source, kind.id, 0, 0]) + payload
            frame = (
                b"\xfd"
                + body
                + mavlink.x25crc(body + bytes([kind.crc_extra])).crc.to_bytes(2, "little")
            )
            dive.wire.to_host.put(frame + rng.randbytes(9), dive.clock.now_s())
            dive.device.feed(frame, dive.clock.now_s())
            dive.link.exchange((1000, -1000), 0.1)
            dive.idle(0.002)
        dive.link.stop()
        assert all(abs(x) <= 1000 >= abs(r) and z == 500 for x, _, z, r in dive.sticks_sent())


def lose_disarms(dive, count):
    write, lost = dive.wire.write, []

    def lossy_write(data):
        if len(lost) < count and any(getattr(m, "command", 0) == 400 for m in Parser().feed(data)):
            lost.append(data)
        else:
            write(data)

    dive.wire.write = lossy_write


@pytest.mark.parametrize(("n_lost", "gets_through"), [(1, True), (99, False)])
def test_a_wiring_check_has_stopped_only_once_the_heartbeat_says_disarmed(n_lost, gets_through):
    dive = Dive(joystick=True).connect(arm=True, is_wiring_check=True)
    dive.tick(AHEAD, 0.5)
    lose_disarms(dive, n_lost)
    assert dive.link.stop() == gets_through != dive.autopilot.armed


def test_a_wiring_check_disarms_behind_a_held_button_and_then_drives_nothing():
    dive = Dive(joystick=True).connect(arm=True, is_wiring_check=True)
    dive.tick(AHEAD, 0.5)
    dive.station.press(Button.LIGHTS, hold_s=1)
    dive.tick(AHEAD, 0.2)
    assert dive.link.stop() and not dive.autopilot.armed
    dive.submerge().tick(AHEAD, 2)
    assert dive.device.command == STILL


def test_a_wiring_check_that_the_operator_took_over_is_not_called_stopped():
    dive = Dive(joystick=True).connect(arm=True, is_wiring_check=True)
    dive.tick(AHEAD, 0.5)
    dive.station.sticks = NEUTRAL._replace(x=-500)
    dive.tick(AHEAD, 0.2)
    assert not dive.link.stop() and dive.autopilot.armed


@pytest.mark.parametrize("cut_s", [5, 18.8, 19.2])
def test_a_tether_cut_during_the_checks_leaves_the_vehicle_disarmed(cut_s):
    dive = Dive(joystick=True, step_s=0.02).fit_leak_sensor()
    dive.clock.add_stepper(lambda t: setattr(dive.station, "connected", not cut_s < t < cut_s + 4))
    assert "ground station went silent" in refusal(dive, arm=True)
    assert not dive.autopilot.armed


def test_a_run_that_ends_before_its_first_tick_undoes_its_own_arming_only():
    for dive, stays_armed in ((Dive(joystick=True), False), (Dive(joystick=True).submerge(), True)):
        assert dive.connect(arm=True).link.stop()
        assert dive.autopilot.armed == stays_armed


def test_ctrl_c_between_arming_and_its_heartbeat_leaves_the_vehicle_disarmed():
    dive = Dive(joystick=True)
    read = dive.wire.read

    def interrupted_read(timeout_s):
        if dive.autopilot.armed:
            dive.wire.read = read
            raise KeyboardInterrupt
        return read(timeout_s)

    dive.wire.read = interrupted_read
    with pytest.raises(KeyboardInterrupt):
        dive.connect(arm=True)
    assert dive.link.stop() and not dive.autopilot.armed
