"""IR readings while the robot moves toward or away from a flat wall: guided, or recorded."""

import math
import re
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from ...controller.bodies.wheeled.body import WHEELED
from ...controller.flightlog.reader import is_log
from ...controller.profile import Profile
from ...controller.util.arrays import Floats
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..tables import Table, read_table
from ..uncertainty import white_noise
from ..wheels.script import Leg, WheelLog

MIN_ROWS = 12
MAX_ROWS = 100_000
SWEEP_SHARE = 0.2
TURN_GAP_M = 0.02
FALL_SHARE = 0.7
CLEAR_SIGMAS = 8
WHAT_TO_RECORD = (
    "Record the robot driving slowly and straight between touching a flat wall and 12 cm from it, "
    "facing it, with nothing else near; or use the guided sweep, with --port."
)
_DISTANCE_NAMES = ("gap", "distance", "dist", "est[ _]dist(?:ance)?")
_METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
_SENSOR = re.compile(r"(?:raw|ps|ir|prox(?:imity)?|sensor|s)[ _]?(\d+)")


class Sweep(NamedTuple):
    """It starts facing the wall, at its nearest."""

    rolled_m: Floats | None
    """(rows, 2): each wheel's travel so far. None if all we know is that the speed was steady."""
    readings: Floats
    start_gap_m: float
    gap_is_measured: bool
    t_s: Floats | None = None
    """Given if travel comes from commands, which the wheels follow late and not exactly."""
    notes: tuple[str, ...] = ()


def sweep_legs(profile: Profile, gap_m: float) -> list[Leg]:
    """Back out of the sensors' range, return most of the way, and show each sensor the wall."""
    wheels = profile.wheels
    share = min(SWEEP_SHARE, *profile.limits.max_command) * min(wheels.strength)
    left, right = (share / strength for strength in wheels.strength)
    speed_m_per_s = share * wheels.top_speed_m_per_s
    out_m = profile.ir.range_m + TURN_GAP_M
    return [
        Leg(WHEELED.stop, 0.5),
        Leg((-left, -right), out_m / speed_m_per_s),
        Leg(WHEELED.stop, 3.0),
        Leg((left, right), (out_m - max(TURN_GAP_M - gap_m, 0)) / speed_m_per_s),
        Leg((-left, right), math.pi * wheels.axle_m / speed_m_per_s),
    ]


def guided_sweep(log: WheelLog, profile: Profile, gap_m: float) -> Sweep:
    rolled_m = log.effort_s * profile.wheels.top_speed_m_per_s * profile.wheels.strength
    return Sweep(rolled_m, log.readings, gap_m, True, log.t_s)


def read_sweep(
    path: PathLike, profile: Profile, gap_m: float | None = None, travel_m: float | None = None
) -> Sweep:
    """`gap_m` is the gap at the sweep's nearest, and `travel_m` its length, if measured."""
    if is_log(path):
        raise PilotfishError(f"A run's log does not say how far the wall was. {WHAT_TO_RECORD}")
    table = read_table(path)
    readings = np.column_stack([table.numbers(column) for column in _sensors(table, profile)])
    column = table.find(*_DISTANCE_NAMES)
    place = np.arange(len(readings), dtype=float)
    if column is not None:
        place = table.quantity(column, _METRES)
    whole = np.isfinite(readings).all(1) & np.isfinite(place)
    readings, place = readings[whole], place[whole]
    _check_rows(table, readings, profile)
    if column is not None and not 0.01 < np.ptp(place) < 10 * profile.ir.range_m:
        raise PilotfishError(
            f"{table.source}: {table.describe(column)} spans {np.ptp(place):g} m, but a sweep "
            "spans some centimetres. State its unit in the header, as in `distance (cm)`."
        )
    order = np.argsort(place, kind="stable")
    readings, place = readings[order], place[order]
    near_first = readings[: len(readings) // 3].sum() > readings[-(len(readings) // 3) :].sum()
    states_gap = column is not None and near_first
    stated_gap_m = max(float(place[0]), 0.0) if states_gap else 0.0
    is_measured = gap_m is not None or (states_gap and "est" not in table.headers[column or 0])
    if not near_first:
        readings, place = readings[::-1], -place[::-1]
    away = place - place[0]
    if travel_m is not None:
        away *= travel_m / away[-1]
    first = _first_square_row(readings)
    notes = (f"The nearest {first} rows are left out: the robot seems to have turned there.",)
    has_scale = column is not None or travel_m is not None
    start_gap_m = (stated_gap_m if gap_m is None else gap_m) + away[first] * has_scale
    rolled_m = np.tile(away[first] - away[first:, None], 2) if has_scale else None
    _check_rows(table, readings[first:], profile)
    return Sweep(
        rolled_m, readings[first:], float(start_gap_m), is_measured, None, notes[: first > 0]
    )


def _sensors(table: Table, profile: Profile) -> list[int]:
    count = len(profile.ir.angles_deg)
    numbered = sorted(
        (int(match[1]), column)
        for column in table.numeric_columns
        if (match := _SENSOR.fullmatch(table.headers[column]))
    )
    if [number for number, _ in numbered] not in ([*range(count)], [*range(1, count + 1)]):
        raise PilotfishError(
            f"{table.source} has numbers in {table.describe_columns()}. Expected are the "
            f"robot's {count} sensors as ir0 to ir{count - 1}, and if possible the wall's "
            "`distance` in metres."
        )
    return [column for _, column in numbered]


def _check_rows(table: Table, readings: Floats, profile: Profile) -> None:
    if not MIN_ROWS <= len(readings) <= MAX_ROWS:
        raise PilotfishError(
            f"{table.source} has {len(readings)} usable rows, but a sweep needs {MIN_ROWS} to "
            f"{MAX_ROWS:,}. {WHAT_TO_RECORD}"
        )
    if np.abs(readings).max() > profile.safety.ir_full_scale:
        raise PilotfishError(
            f"{table.source} has a reading of size {np.abs(readings).max():g}, beyond the "
            f"profile's safety.ir_full_scale of {profile.safety.ir_full_scale:g}. Correct either."
        )


def _first_square_row(readings: Floats) -> int:
    """A reading that falls as the wall comes nearer means that the robot no longer faced it."""
    inward = median_filter(readings[::-1], (len(readings) // 16 * 2 + 1, 1), mode="nearest")
    signal = inward - inward.min(0)
    highest = np.maximum.accumulate(signal)
    noise = white_noise(readings)
    least_fall = np.maximum(CLEAR_SIGMAS * noise, 0.05 * signal.max())
    fallen = (signal < FALL_SHARE * highest) & (highest - signal > least_fall)
    if not fallen.any():
        return 0
    row, sensor = np.argwhere(fallen)[0]
    return len(readings) - int(signal[:row, sensor].argmax())
