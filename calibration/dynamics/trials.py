"""A vehicle's commands and speeds over time, from a table, a pilotfish log or an ArduSub log."""

import math
from pathlib import Path

import numpy as np

from ...controller.flightlog.reader import Log, is_log
from ...controller.profile import Profile, load_profile
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..tables import Table, read_table
from .sea_trial import WHAT_TO_RECORD, SeaTrial

MAX_GAP_S = 1.5
"""Nothing is assumed of the commands across a longer gap."""
MAX_SPEED_M_PER_S = 8.0
MAX_TURN_RAD_PER_S = 8.0
SECONDS = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_SHARES = {"": 1.0, "-": 1.0, "share": 1.0, "command": 1.0, "cmd": 1.0, "%": 0.01}
_COLUMNS = {
    "t": (("t", "time"), SECONDS),
    "surge": (("surge", "surge[ _]command", "surge[ _]cmd"), _SHARES),
    "yaw": (("yaw", "yaw[ _]command", "yaw[ _]cmd"), _SHARES),
    "u": (("u",), {"": 1.0, "m/s": 1.0, "cm/s": 0.01, "mm/s": 0.001}),
    "r": (("r",), {"": 1.0, "rad/s": 1.0, "deg/s": math.pi / 180, "°/s": math.pi / 180}),
}


def recorded_by(path: PathLike) -> Profile:
    """The robot that a recording most likely comes from."""
    if is_log(path):
        return Log(path).profile
    return load_profile("bluerov2" if _is_tlog(path) else "auv")


def _is_tlog(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".tlog"


def read_trials(
    path: PathLike, profile: Profile, altitude_m: float | None = None
) -> list[SeaTrial]:
    """`altitude_m` corrects the height from which a pilotfish log's speeds were worked out."""
    if is_log(path):
        return _from_log(Log(path), profile, altitude_m)
    if altitude_m is not None:
        raise PilotfishError(f"{path} gives speeds of its own, so leave out --altitude.")
    if _is_tlog(path):
        from .tlog_trial import read_tlog_trial  # pymavlink is slow to load.

        return unbroken(read_tlog_trial(path, profile))
    return unbroken(_from_table(read_table(path)))


def unbroken(trial: SeaTrial) -> list[SeaTrial]:
    """Cut a recording wherever its commands are unknown, which NaN marks."""
    t_s, known = trial.command_t_s, np.isfinite(trial.commands).all(1)
    rows = np.flatnonzero(known)
    breaks = np.flatnonzero((np.diff(rows) > 1) | (np.diff(t_s[rows]) > MAX_GAP_S)) + 1
    order = np.argsort(trial.speed_t_s, kind="stable")
    speed_t_s, speeds = trial.speed_t_s[order], trial.speeds[order]
    stretches = []
    for part in np.split(rows, breaks):
        if len(part) > 1:
            inside = slice(*np.searchsorted(speed_t_s, t_s[part[[0, -1]]] + (0, 1e-6)))
            stretches.append(
                trial._replace(
                    command_t_s=t_s[part],
                    commands=trial.commands[part],
                    speed_t_s=speed_t_s[inside],
                    speeds=speeds[inside],
                    depth_m=None if trial.depth_m is None else trial.depth_m[part],
                )
            )
    return stretches


def _from_table(table: Table) -> SeaTrial:
    columns = {name: table.find(*spellings) for name, (spellings, _) in _COLUMNS.items()}
    if missing := [name for name, column in columns.items() if column is None]:
        raise PilotfishError(
            f"{table.source} has no column {', '.join(missing)} among {table.describe_columns()}. "
            "Expected are t (s), surge and yaw (commands from -1 to 1), u (m/s) and r (rad/s)."
        )
    values = np.column_stack(
        [table.quantity(column or 0, _COLUMNS[name][1]) for name, column in columns.items()]
    )
    lines = np.array([row.line for row in table.rows])
    limits = (
        (slice(1, 3), 1.001, "commands are shares of full force, from -1 to 1"),
        (3, MAX_SPEED_M_PER_S, "u is in m/s, unless its header says (cm/s)"),
        (4, MAX_TURN_RAD_PER_S, "r is in rad/s, unless its header says (deg/s)"),
    )
    for which, limit, expected in limits:
        sizes = np.nan_to_num(np.abs(values[:, which])).reshape(len(values), -1).max(1)
        if sizes.max() > limit:
            raise PilotfishError(
                f"{table.source}, line {lines[sizes.argmax()]}, has a value of size "
                f"{sizes.max():g}, but {expected}. Convert the column, or remove the row."
            )
    timed = np.isfinite(values[:, 0])
    values, lines = values[timed], lines[timed]
    steps_s = np.diff(values[:, 0])
    if len(steps_s) and (steps_s <= 0).all():
        values, lines, steps_s = values[::-1], lines[::-1], -steps_s[::-1]
    if (steps_s < 0).any():
        raise PilotfishError(
            f"{table.source}, line {lines[(steps_s < 0).argmax() + 1]}: time goes backwards. "
            "Sort the rows by t, or give each run in a file of its own."
        )
    commanded = np.isfinite(values[:, 1:3]).all(1)
    if commanded.sum() < 2 or np.median(np.diff(values[commanded, 0])) > MAX_GAP_S / 2:
        raise PilotfishError(
            f"{table.source} has fewer than two commands a second. Record at 5 Hz or more; "
            "if t is in milliseconds, call it `t (ms)`."
        )
    t_s = values[:, 0] - values[0, 0]
    return SeaTrial(t_s[commanded], values[commanded, 1:3], t_s, values[:, 3:])


def _from_log(log: Log, profile: Profile, altitude_m: float | None) -> list[SeaTrial]:
    if "vehicle" not in log.profile.KEYS:
        raise PilotfishError(
            f"{log.path} is the log of a robot with no [vehicle]. "
            "For one on wheels, use `calibrate wheels` and `calibrate ir`."
        )
    _check_same_thrust(log, profile)
    ticks = log.columns()
    has_four_axes = "hover" in log.profile.KEYS
    if "u_m_per_s" in ticks.notes:
        names = ("u_m_per_s", "r_rad_per_s", "v_m_per_s")[: 2 + has_four_axes]
        speeds = np.column_stack([ticks.notes[name] for name in names])
        if altitude_m is not None:
            speeds[:, ::2] *= altitude_m / log.profile.camera.altitude_m
        # Motion between two frames is the speed halfway between them.
        speed_t_s = ticks.t_s - ticks.notes["motion_span_s"] / 2
        seen = np.isfinite(speed_t_s)
        trial = SeaTrial(ticks.t_s, ticks.sent, speed_t_s[seen], speeds[seen])
        if has_four_axes:
            # Before it drives, a vehicle that floats is held down by something unknown.
            commands = np.where(ticks.phase[:, None] == "driving", ticks.sent, np.nan)
            trial = trial._replace(commands=commands, depth_m=ticks.telemetry["depth_m"])
        return unbroken(trial)
    if "yaw_rate_rad_per_s" in ticks.telemetry:
        speeds = np.full((len(ticks.t_s), 2 + has_four_axes), np.nan)
        speeds[:, 1] = ticks.telemetry["yaw_rate_rad_per_s"]
        return unbroken(SeaTrial(ticks.t_s, ticks.sent, ticks.t_s, speeds, shows_delay=False))
    raise PilotfishError(f"{log.path} holds no speeds. {WHAT_TO_RECORD}")


def _check_same_thrust(log: Log, profile: Profile) -> None:
    """A command is a share of the full force of the profile that drove."""

    def thrust(robot: Profile) -> object:
        vehicle = robot.vehicle
        level = robot.thrust_curve, vehicle.max_surge_n, vehicle.max_yaw_nm, vehicle.yaw_demand
        if "hover" not in robot.KEYS:
            return level
        return level, robot.hover.max_sway_n, robot.hover.max_heave_n, robot.hover.heave_demand

    if len(log.profile.axes) > len(profile.axes):
        raise PilotfishError(
            f"{log.path} was driven on four axes, but this profile has no [hover], and so only "
            "two. Give the profile that drove with --robot, or record again with this one."
        )
    if thrust(log.profile) != thrust(profile.for_axes(log.profile.axes)):
        raise PilotfishError(
            f"{log.path} was driven with another thrust curve or full force than this profile has, "
            "so its commands mean other forces. Give the profile that drove with --robot, or "
            "record again with this one."
        )
