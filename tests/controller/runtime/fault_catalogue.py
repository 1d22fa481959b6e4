"""The faults that a `Trial` can be given."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tests.controller.runtime.fault_trial import ROBOTS, InjectedError

VEHICLES = ROBOTS[1:]
LANES = ("to_device", "to_host")


def damage(kind, lane, position):
    """One byte dropped, flipped or delayed, or a write cut short, counted from a frame's start."""

    def inject(trial):
        extra = [trial.rng.uniform(0.02, 0.4)] if kind == "delay" else []
        getattr(getattr(trial.wire, lane), f"{kind}_at")(position, *extra)

    return inject


def interrupted_write(position):
    def inject(trial):
        write = trial.wire.write

        def write_part(data):
            del trial.wire.write
            trial.wire.to_device.cut_at(min(position, len(data) - 1))
            write(data)
            raise trial.rng.choice([InjectedError, KeyboardInterrupt])

        trial.wire.write = write_part

    return inject


def damaged_last_stop(trial):
    position = trial.rng.randrange(60)
    damage(trial.rng.choice(["drop", "flip", "cut"]), "to_device", position)(trial)
    raise KeyboardInterrupt


def noise(trial):
    for lane in (trial.wire.to_device, trial.wire.to_host):
        lane.drop_share, lane.flip_share = trial.rng.uniform(0, 0.05), trial.rng.uniform(0, 0.05)
        trial.after(0.6, lambda lane=lane: vars(lane).update(drop_share=0, flip_share=0))


def silence(*lanes, passing=False):
    def inject(trial):
        for lane in (getattr(trial.wire, name) for name in lanes):
            lane.drop_share = 1
            if passing:
                trial.after(trial.rng.uniform(0.1, 1), lambda x=lane: setattr(x, "drop_share", 0))

    return inject


def unplug(trial):
    trial.wire.unplug()


def unplug_and_replug(trial):
    trial.wire.unplug()
    trial.after(trial.rng.uniform(0.01, 0.6), trial.wire.replug)


def quit_just_after_replugging(trial):
    trial.wire.unplug()
    trial.wire.replug()
    raise KeyboardInterrupt


def reboot(trial):
    trial.device.reboot(trial.clock.now_s())


def stall_camera(trial):
    trial.camera.stalled = True


def stall_camera_briefly(trial):
    stall_camera(trial)
    trial.after(trial.rng.uniform(0.1, 0.9), lambda: setattr(trial.camera, "stalled", False))


def freeze_camera(trial):
    picture = trial.camera.newest().value
    trial.camera.film = lambda: picture


def lose_cable(trial):
    trial.pilot.sees_cable = False


def infrared(values):
    return lambda trial: setattr(trial, "infrared", lambda: values)


def impossible_infrared(trial):
    trial.device.full_scale = 0xFFFF
    infrared([9999] * 8)(trial)


def flatten_battery(trial):
    trial.device.battery_raw, trial.device.battery_v = 1900, 9.0


def switch(name, value=True):
    def inject(trial):
        assert hasattr(trial.device, name)
        setattr(trial.device, name, value)

    return inject


def wet(trial):
    trial.device.leak = True
    if trial.profile.link.kind == "ardusub":
        trial.device.parameters["LEAK1_PIN"] = 27
        trial.device.autopilot.leak_said_at_s = -math.inf


def cut_tether(trial):
    trial.device.station.connected = False


def hang_once(trial):
    trial.wait(trial.rng.uniform(0.2, 0.7))


def slow_down(trial):
    act = trial.pilot.act

    def act_slowly(*arguments):
        trial.wait(2.2 / trial.pilot.rate_hz)
        return act(*arguments)

    trial.pilot.act = act_slowly


def bad_command(trial):
    jump = (-math.copysign(0.6, trial.ticks[-1].sent[0]), 0)
    command = trial.rng.choice([(math.nan, 0), (0, math.inf), (0.7, 0), jump])
    command += (0,) * (len(trial.pilot.axes) - 2)
    trial.pilot.act = lambda *_: command


def interrupt(trial):
    raise KeyboardInterrupt


STAGES = {
    "wait": "pilotfish.controller.runtime.schedule.Schedule.wait",
    "check the reading": "pilotfish.controller.runtime.health.SensorWatch.look",
    "measure": "tests.controller.runtime.fault_trial.WildPilot.measure",
    "build the state": "pilotfish.controller.steering.Steering.observe",
    "run the policy": "pilotfish.controller.policy.policy.Policy.outputs",
    "let safety decide": "pilotfish.controller.runtime.supervisor.Supervisor.permit",
    "send": "pilotfish.controller.runtime.connection.Connection.send_outputs",
    "write": "pilotfish.tools.emulators.wire.Wire.write",
    "read": "pilotfish.tools.emulators.wire.Wire.read",
    "note what was sent": "pilotfish.controller.pilot.Pilot.note_sent",
    "record": "tests.controller.runtime.fault_trial.Trial.record",
}


def exception_in(stage, error, monkeypatch):
    def fail_once(*_, **__):
        monkeypatch.undo()
        raise error

    return lambda trial: monkeypatch.setattr(STAGES[stage], fail_once)


class Lasting(NamedTuple):
    """A fault that stops the motors, and the longest that this may take on each robot."""

    inject: Callable
    within_s: dict[str, float]
    reported_as: set[str]


def on(robots, within_s, **exceptions):
    return {robot: exceptions.get(robot.replace("-", "_"), within_s) for robot in robots}


SILENT = {"link_silent", "link_garbled", "failsafe", "stale_reading", "tether_lost"}
WATCHDOGS = {"auv": 0.6, "auv-arduino": 0.3, "auv6": 0.3, "bluerov2": 3.2}
LASTING = {
    "Ctrl-C or an exception": Lasting(interrupt, on(ROBOTS, 0.01, bluerov2=0.03), {"interrupted"}),
    "command outside the limits": Lasting(bad_command, on(ROBOTS, 0.15), {"bad_command"}),
    "camera stalls": Lasting(stall_camera, on(VEHICLES, 0.8), {"stale_reading"}),
    "camera repeats a picture": Lasting(freeze_camera, on(VEHICLES, 1.3), {"camera_frozen"}),
    "cable lost": Lasting(lose_cable, on(VEHICLES, 15), {"cable_lost"}),
    "obstacle ahead": Lasting(infrared([3500] + [50] * 7), {"epuck": 0.15}, {"obstacle"}),
    "impossible IR": Lasting(impossible_infrared, {"epuck": 0.15}, {"ir_implausible"}),
    "stuck IR": Lasting(infrared([60] * 8), {"epuck": 1.2}, {"ir_stuck"}),
    "replies stop": Lasting(silence("to_host"), on(ROBOTS, 0.8, bluerov2=2), SILENT),
    "commands stop arriving": Lasting(silence("to_device"), WATCHDOGS, SILENT),
    "unplugged": Lasting(unplug, WATCHDOGS, {"port_failed"}),
    "reboot": Lasting(reboot, on(ROBOTS, 0.06), {"rebooted", "kill_forgotten"}),
    "overruns": Lasting(slow_down, on(ROBOTS, 2), {"overrun"}),
    "low battery": Lasting(
        flatten_battery,
        {"epuck": 4.2, "auv-arduino": 1.4, "auv6": 1.4, "bluerov2": 2},
        {"low_battery"},
    ),
    "leak": Lasting(wet, {"auv-arduino": 0.25, "auv6": 0.25, "bluerov2": 0.6}, {"leak"}),
    "kill switch": Lasting(
        switch("kill_switch"), {"auv-arduino": 0.06, "auv6": 0.06}, {"kill_switch"}
    ),
    "too deep": Lasting(switch("depth_m", 11.0), {"auv6": 0.25, "bluerov2": 0.6}, {"too_deep"}),
    "depth gauge fails": Lasting(switch("depth_m", None), {"auv6": 0.25}, {"gauge_lost"}),
    "camera tilted": Lasting(switch("tilt", 0.8), {"bluerov2": 0.7}, {"camera_tilt"}),
    "tether lost": Lasting(cut_tether, {"bluerov2": 4}, {"tether_lost"}),
}

PASSING = {
    "noise": (noise, ROBOTS),
    "no replies": (silence("to_host", passing=True), ROBOTS),
    "no commands": (silence("to_device", passing=True), ROBOTS),
    "silence": (silence(*LANES, passing=True), ROBOTS),
    "replugged": (unplug_and_replug, ("epuck", "auv", "bluerov2")),
    "reboot": (reboot, ROBOTS[:2]),
    "camera stalls": (stall_camera_briefly, VEHICLES),
    "loop hangs": (hang_once, ROBOTS),
}
