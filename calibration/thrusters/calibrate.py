"""From bollard tests to a thrust curve that can be inverted, and to the vehicle's full force."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from ...controller.profile import Profile
from ...controller.registry import link_of
from ...controller.util.arrays import Floats
from ...firmware_bridge.errors import PilotfishError
from ..profile_writer import changed
from ..result import Calibration, Plot, Quantity, Series, judge, rounded
from .table import BollardTest

NO_THRUST_SHARE = 0.002
KNOT_TOLERANCE_SHARE = 0.004
MAX_KNOTS = 40
SAME_VOLTAGE_V = 0.3
WHAT_TO_RECORD = "Measure the force at least every 50 µs, from full reverse to full forward."

Knots = tuple[Floats, Floats]


def calibrate_thrusters(
    tests: Sequence[BollardTest], voltage_v: float | None, profile: Profile
) -> Calibration:
    chosen, weights = _at_voltage(tests, voltage_v)
    neutral_us = profile.thrust_curve.neutral_us
    chosen = [_signed(test, neutral_us) for test in chosen]
    curves = [_rising_curve(test, neutral_us) for test in chosen]
    pulse_us = np.unique(np.concatenate([pulses for pulses, _ in curves]))
    force_n = np.array(weights) @ [np.interp(pulse_us, *curve) for curve in curves]
    pulse_us, force_n = _fewest_knots(pulse_us, force_n)
    table = {"pulse_us": rounded(pulse_us, 6), "force_n": rounded(force_n)}
    full = _full_forces(changed(profile, {"thrust_curve": table}))

    scatter_n = max(map(_scatter_n, chosen, curves))
    scatter = scatter_n / max(force_n[-1], -force_n[0])
    widest_gap_us = max(float(np.diff(pulses).max()) for pulses, _ in curves)
    verdict = judge((scatter, 0.02, 0.08), (widest_gap_us, 100, 250))
    reason = (
        f"The rows scatter by {scatter:.1%} of full thrust, and lie at most "
        f"{widest_gap_us:.0f} µs apart."
    )
    estimates = [
        Quantity("max_forward_n", float(force_n[-1]), scatter_n),
        Quantity("max_reverse_n", float(-force_n[0]), scatter_n),
        Quantity("dead_band_us", tuple(pulse_us[force_n == 0][[0, -1]].tolist())),
        *(
            Quantity(key, value, value * scatter)
            for keys in full.values()
            for key, value in keys.items()
        ),
    ]
    notes = list(dict.fromkeys(note for test in chosen for note in test.notes))
    if chosen[0].voltage_v is not None:
        volts = sum(w * (test.voltage_v or 0) for w, test in zip(weights, chosen, strict=True))
        estimates.append(Quantity("voltage_v", round(volts, 2)))
    elif voltage_v is not None:
        notes.append(f"The table states no voltage, so it is taken to be for {voltage_v:g} V.")
    measured = [
        Series(f"{t.voltage_v:g} V" if t.voltage_v else "table", t.pulse_us, t.force_n)
        for t in chosen
    ]
    curve = Series("curve", pulse_us, force_n, fitted=True)
    return Calibration(
        estimates,
        verdict,
        reason if verdict == "good" else f"{reason} {WHAT_TO_RECORD} Let each reading settle.",
        {"thrust_curve": table}
        | {name: {k: rounded(v) for k, v in keys.items()} for name, keys in full.items()},
        [Plot("One thruster", "pulse, µs", "force, N", [*measured, curve])],
        notes,
    )


def _full_forces(profile: Profile) -> dict[str, dict[str, float]]:
    """What a full command now amounts to, which is the force that training assumes."""
    surge_n, yaw_nm, *others_n = link_of(profile).full_force(profile)
    full = {"vehicle": {"max_surge_n": surge_n, "max_yaw_nm": yaw_nm}}
    hover = dict(zip(("max_sway_n", "max_heave_n"), others_n, strict=False))
    return full | {"hover": hover} if hover else full


def _at_voltage(
    tests: Sequence[BollardTest], voltage_v: float | None
) -> tuple[list[BollardTest], list[float]]:
    """The test at that voltage, or the two around it, and the weight of each."""
    if len(tests) == 1 and None in (voltage_v, tests[0].voltage_v):
        return [tests[0]], [1.0]
    by_voltage = {test.voltage_v: test for test in tests if test.voltage_v is not None}
    if len(by_voltage) < len(tests):
        raise PilotfishError(
            f"Several thrust tables are not told apart by a voltage: "
            f"{'; '.join(test.source for test in tests[:10])}. Give one file, and --sheet."
        )
    volts = sorted(by_voltage)
    offered = f"The thrust was measured at {', '.join(f'{v:g}' for v in volts)} V"
    if voltage_v is None:
        raise PilotfishError(f"{offered}. Give your battery's voltage under load with --voltage.")
    if not volts[0] - SAME_VOLTAGE_V <= voltage_v <= volts[-1] + SAME_VOLTAGE_V:
        raise PilotfishError(
            f"{offered}, which says nothing of {voltage_v:g} V. "
            "Give a --voltage that was measured or lies between two, or another table."
        )
    weights = {v: float(np.interp(voltage_v, volts, np.equal(volts, v))) for v in volts}
    used = [v for v in volts if weights[v] > 0]
    return [by_voltage[v] for v in used], [weights[v] for v in used]


def _signed(test: BollardTest, neutral_us: float) -> BollardTest:
    """In order of pulse, with force positive ahead. A scale often shows only its size."""
    order = np.lexsort((test.force_n, test.pulse_us))
    pulse_us, force_n, notes = test.pulse_us[order], test.force_n[order], test.notes
    ends_n = force_n[[0, -1]]
    if (
        pulse_us[0] > neutral_us - 100
        or pulse_us[-1] < neutral_us + 100
        or (np.abs(ends_n).min() <= 0.05 * np.abs(force_n).max())
    ):
        raise PilotfishError(
            f"{test.source} goes from {ends_n[0]:.3g} N at {pulse_us[0]:g} µs to {ends_n[1]:.3g} N "
            f"at {pulse_us[-1]:g} µs, but steering needs thrust both ways about {neutral_us:g} µs. "
            + WHAT_TO_RECORD
        )
    if ends_n[1] < 0:
        force_n = -force_n
        notes += ("The table counts the force of a long pulse as negative: its sign is turned.",)
    if force_n[0] > 0:
        if force_n.min() > 0.1 * force_n.max():
            raise PilotfishError(
                f"{test.source} never comes near zero force. Tare the scale and measure again, "
                "or name the right column with --force-column."
            )
        force_n = np.where(pulse_us < neutral_us, -force_n, force_n)
        notes += (f"The table has no signs: force below {neutral_us:g} µs is read as reverse.",)
    return test._replace(pulse_us=pulse_us, force_n=force_n, notes=notes)


def _rising_curve(test: BollardTest, neutral_us: float) -> Knots:
    """Real tables dip here and there, and a curve with dips has no inverse."""
    pulse_us, which, repeats = np.unique(test.pulse_us, return_inverse=True, return_counts=True)
    force_n = isotonic_regression(np.bincount(which, test.force_n) / repeats, weights=repeats).x
    at_neutral_n, full_n = np.interp(neutral_us, pulse_us, force_n), np.abs(force_n).max()
    if not (force_n[0] < 0 < force_n[-1] and abs(at_neutral_n) < 0.05 * full_n):
        raise PilotfishError(
            f"{test.source} does not rise through zero force at {neutral_us:g} µs, where a "
            f"thruster stands still. Check the columns, and tare the scale. {WHAT_TO_RECORD}"
        )
    pulses = np.union1d(pulse_us, [neutral_us])
    force_n = np.interp(pulses, pulse_us, force_n)
    is_still = np.abs(force_n) < NO_THRUST_SHARE * full_n
    is_still |= force_n * (pulses - neutral_us) <= 0
    return pulses, np.where(is_still, 0.0, force_n)


def _scatter_n(test: BollardTest, curve: Knots) -> float:
    """How far rows lie from the curve, and from the line through their neighbours."""
    off_curve_n = test.force_n - np.interp(test.pulse_us, *curve)
    between_n = np.interp(test.pulse_us[1::2], test.pulse_us[::2], test.force_n[::2])
    # The median leaves out the dead band's corners, which are shape rather than noise.
    return float(np.hypot(off_curve_n.std(), np.median(np.abs(test.force_n[1::2] - between_n))))


def _fewest_knots(pulse_us: Floats, force_n: Floats) -> Knots:
    still = np.flatnonzero(force_n == 0)
    knots = sorted({0, still[0], still[-1], len(pulse_us) - 1})
    # Small forces are those that hold a course, so they are followed more closely.
    tolerance_n = KNOT_TOLERANCE_SHARE * np.sqrt(np.abs(force_n).max() * np.abs(force_n)) + 1e-9
    while len(knots) < MAX_KNOTS:
        excess = (
            np.abs(np.interp(pulse_us, pulse_us[knots], force_n[knots]) - force_n) / tolerance_n
        )
        if excess.max() <= 1:
            break
        knots = sorted([*knots, excess.argmax()])
    return pulse_us[knots], force_n[knots]
