"""From trials to a vehicle's masses, drags and delay, judged on a part that the fit never saw."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...controller.profile import Profile
from ...controller.util.arrays import Bools, Floats
from ...firmware_bridge.errors import PilotfishError
from ..result import Calibration, Plot, Quantity, Series, judge, rounded
from ..uncertainty import SIGMAS_COVERED, spread
from .heave_fit import HeaveFit, fit_heave
from .prediction import Predictor, Samples
from .sea_trial import WHAT_TO_RECORD, SeaTrial
from .vehicle_fit import AXES, MAX_DELAY_S, Fit, VehicleFitter

MIN_TRIAL_S = 8.0
MIN_TOTAL_S = 30.0
MAX_TOTAL_S = 4 * 3600.0
MAX_TRIALS = 20
MIN_SAMPLES = 60
MIN_COMMAND_CHANGE = 0.01
PARTS = 16
HELD_BACK_EVERY = 4
LEAST_SPREAD = 1.1
LEAST_DELAY_MARGIN_S = 0.05
_SPEED_LABELS = ("u, m/s", "r, rad/s", "v, m/s")
_POSITIVE_WAYS = ("ahead", "a turn to starboard", "to starboard")
_TOP_SPEEDS = ("top_speed_seen_m_per_s", "top_turn_seen_rad_s", "top_slip_seen_m_per_s")


def calibrate_dynamics(trials: Sequence[SeaTrial], profile: Profile) -> Calibration:
    trials = _long_enough(trials)
    if "hover" in profile.KEYS:
        trials = [trial.with_four_axes() for trial in trials]
    demand, *others = {trial.yaw_demand or profile.vehicle.yaw_demand for trial in trials}
    if others:
        raise PilotfishError(
            "Some recordings were driven in manual mode and some with heading hold, and one "
            "mode's model does not hold in the other. Give those of one mode."
        )
    predictor = Predictor(trials)
    samples = predictor.samples
    pushes, notes = _axes_to_fit(trials, samples)
    fitter = VehicleFitter(predictor, profile.replace(vehicle={"yaw_demand": demand}), pushes)
    part_s = float(samples.t_s.max() + 1e-6) / PARTS
    held_back = samples.t_s // part_s % HELD_BACK_EVERY == HELD_BACK_EVERY - 2
    judged = fitter.first_fit(~held_back)
    misfit = max(_misfit(samples, judged.predicted, held_back, axis) for axis in pushes)
    fit = fitter.final_fit(judged, np.ones_like(held_back))

    keys = fitter.vehicle_keys(fit.values)
    mass_error = max(fit.error(yaw_lag=1), *(fit.error(**{f"{name}_mass": 1}) for name in AXES))
    drag_error = max(
        fit.error(yaw_rate=1),
        *(_drag_error(fit, AXES[axis], share) for axis in pushes for share in (1 / 3, 1)),
    )
    delay_s, delay_error_s = max(fit.values["delay"], 0.0), fit.error(delay=1)
    verdict = judge(
        (misfit, 0.12, 0.4),
        (max(mass_error, drag_error), 0.025, 0.2),
        (delay_error_s, 0.04, 0.2),
        (delay_s, MAX_DELAY_S - 0.1, MAX_DELAY_S - 0.1),
    )
    reason = (
        f"On the held-back quarter the fit misses by {misfit:.0%} of the motion, beyond the noise. "
        f"Masses are known to {mass_error:.1%}, drags to {drag_error:.1%}, and the delay to "
        f"{delay_error_s * 1e3:.0f} ms."
    )
    if verdict != "good":
        reason += f" {WHAT_TO_RECORD} Keep the tether slack and the height steady."

    changes: dict[str, Any] = {key: rounded(value) for key, value in keys.items()}
    if "dead_zone" in keys:
        changes["dead_zone"] = np.round(keys["dead_zone"], 3).tolist()
    cruise_error = 0.0
    if 0 in pushes and profile.control.cruise_m_per_s > fitter.top_speed[0]:
        beyond = profile.control.cruise_m_per_s / fitter.top_speed[0]
        cruise_error = _drag_error(fit, "surge", beyond)
    # What the model missed counts as doubt too; an axis that was not fitted keeps its doubt.
    is_whole = pushes.keys() >= {0, 1} and demand == profile.vehicle.yaw_demand
    doubts = {"mass_spread": mass_error, "drag_spread": max(drag_error, cruise_error)}
    heave = None
    if "hover" in profile.KEYS and profile.hover.heave_demand == "force":
        heave = fit_heave(trials, profile)
        notes += _remarks_on_heave(heave)
        is_whole &= heave is not None
    if "sway_mass" in fit.values:
        error = math.hypot(max(doubts.values()), misfit / SIGMAS_COVERED)
        changes["sway_spread"] = spread(error, LEAST_SPREAD)
    if heave:
        doubts["mass_spread"] = max(doubts["mass_spread"], heave.mass_error)
        doubts["drag_spread"] = max(doubts["drag_spread"], heave.drag_error)
    for key, error in doubts.items():
        width = spread(math.hypot(error, misfit / SIGMAS_COVERED), LEAST_SPREAD)
        changes[key] = width if is_whole else max(width, getattr(profile.vehicle, key))
    if all(trial.shows_delay for trial in trials):
        margin_s = max(SIGMAS_COVERED * delay_error_s, LEAST_DELAY_MARGIN_S)
        range_s = np.clip([delay_s - margin_s, delay_s + margin_s], 0, MAX_DELAY_S)
        changes["delay_s"] = range_s.round(2).tolist()
    else:
        notes.append("The delay is the telemetry's, not the camera's, so it is not written.")
    if "yaw_rate" in fit.values:
        notes.append("The autopilot's rate loop hides the yaw inertia, which is the profile's.")
    if demand != profile.vehicle.yaw_demand:
        notes.append("Only a log in depth hold shows the autopilot's rate loop, which runs use.")
    notes += _remarks(fit)

    held_parts = range(HELD_BACK_EVERY - 2, PARTS, HELD_BACK_EVERY)
    shaded = [(part * part_s, (part + 1) * part_s) for part in held_parts]
    return Calibration(
        [
            *_estimates(fit, fitter, profile.vehicle.to_table() | keys),
            *(heave.estimates if heave else ()),
            Quantity("delay_s", delay_s, delay_error_s),
            Quantity("held_back_misfit", misfit),
        ],
        verdict,
        reason,
        {"vehicle": changes} | ({"hover": heave.keys} if heave else {}),
        [_plot(samples, judged.predicted, axis, shaded) for axis in pushes]
        + ([heave.plot] if heave else []),
        notes,
    )


def _long_enough(trials: Sequence[SeaTrial]) -> list[SeaTrial]:
    durations_s = np.array([np.ptp(trial.command_t_s) for trial in trials])
    longest = [i for i in np.argsort(-durations_s)[:MAX_TRIALS] if durations_s[i] >= MIN_TRIAL_S]
    total_s = float(durations_s[longest].sum())
    if total_s < MIN_TOTAL_S:
        raise PilotfishError(
            f"The recording has {total_s:.0f} s of unbroken driving, but a fit needs at least "
            f"{MIN_TOTAL_S:.0f} s. {WHAT_TO_RECORD}"
        )
    if total_s > MAX_TOTAL_S:
        raise PilotfishError(
            f"The recording lasts {total_s / 3600:.1f} hours, but at most {MAX_TOTAL_S / 3600:.0f} "
            "are fitted. Give a part of it: five minutes are enough."
        )
    return [trials[index] for index in sorted(longest)]


def _axes_to_fit(
    trials: Sequence[SeaTrial], samples: Samples
) -> tuple[dict[int, float], list[str]]:
    """Each measured axis with the size of its larger commands, and a note on any other."""
    commands = np.concatenate([trial.commands for trial in trials])
    pushes, notes = {}, []
    for axis, name in enumerate(AXES[: trials[0].speeds.shape[1]]):
        speeds = samples.value[samples.axis == axis]
        if len(speeds) < MIN_SAMPLES:
            notes.append(
                f"The recording has no {name} speeds to speak of, so the {name} values are the "
                "profile's. `pilotfish run --identify` measures them with the camera."
            )
        elif commands[:, axis].std() < MIN_COMMAND_CHANGE or not np.ptp(speeds):
            raise PilotfishError(
                f"The {name} {'command' if np.ptp(speeds) else 'speed'} hardly changes, so mass "
                f"cannot be told from drag. {WHAT_TO_RECORD}"
            )
        else:
            _check_sign(trials, axis)
            sizes = np.abs(commands[:, axis])
            pushes[axis] = float(np.percentile(sizes[sizes > 0], 95))
    if not pushes:
        raise PilotfishError(f"The recording holds hardly any speeds. {WHAT_TO_RECORD}")
    return pushes, notes


def _check_sign(trials: Sequence[SeaTrial], axis: int) -> None:
    """Speed follows its command with a lag, so the command is smoothed over the last seconds."""
    pushed, moved = [], []
    for trial in trials:
        known = np.isfinite(trial.speeds[:, axis])
        earlier_s = trial.speed_t_s[known] - np.linspace(0, 2, 9)[:, None]
        pushed.append(np.interp(earlier_s, trial.command_t_s, trial.commands[:, axis]).mean(0))
        moved.append(trial.speeds[known, axis])
    push, speed = np.concatenate(pushed), np.concatenate(moved)
    if np.cov(push, speed)[0, 1] < -0.3 * push.std() * speed.std():
        raise PilotfishError(
            f"The vehicle moves against its {AXES[axis]} command. Positive is "
            f"{_POSITIVE_WAYS[axis]} for both command and speed: check the "
            "table's signs, or the thrusters' `reversed` and the camera's mounting in the profile."
        )


def _misfit(samples: Samples, predicted: Floats, held_back: Bools, axis: int) -> float:
    """The held-back error that sensor noise does not explain, as a share of the motion."""
    on_axis = samples.axis == axis
    errors = (samples.value - predicted)[on_axis & held_back]
    if len(errors) < MIN_SAMPLES / HELD_BACK_EVERY / 2:
        return 1.0
    errors = errors.clip(*np.percentile(errors, [1, 99]))
    # Noise does not last two samples, though speeds from a camera's places share it with the next.
    systematic = max(float(np.mean(errors[2:] * errors[:-2])), 0.0)
    return min(math.sqrt(systematic) / float(predicted[on_axis].std() + 1e-9), 1.0)


def _drag_error(fit: Fit, axis: str, speed_share: float) -> float:
    """Relative, at that share of the top speed seen."""
    beyond = speed_share - 1
    by_quadratic = beyond / (1 + beyond * fit.values.get(f"{axis}_quadratic", 0))
    return fit.error(**{f"{axis}_drag": 1.0, f"{axis}_quadratic": by_quadratic})


def _estimates(fit: Fit, fitter: VehicleFitter, vehicle: dict[str, Any]) -> list[Quantity]:
    def relative(key: str, name: str) -> Quantity:
        error = vehicle[key] * fit.error(**{name: 1}) if name in fit.free else None
        return Quantity(key, vehicle[key], error)

    estimates = [relative("surge_mass_kg", "surge_mass"), relative("yaw_inertia_kg_m2", "yaw_mass")]
    if "sway_mass" in fit.values:
        estimates.append(relative("sway_mass_kg", "sway_mass"))
    for axis, speed in fitter.top_speed.items():
        drag, share = f"{AXES[axis]}_drag", f"{AXES[axis]}_quadratic"
        if drag in fit.values:
            (linear, quadratic), total = vehicle[drag], math.exp(fit.values[drag])
            errors = (
                fit.error(**{drag: linear, share: -total / speed}),
                fit.error(**{drag: quadratic, share: total / speed**2}),
            )
            estimates.append(Quantity(drag, (linear, quadratic), errors))
        estimates.append(Quantity(_TOP_SPEEDS[axis], speed))
    if "yaw_rate" in fit.values:
        estimates.append(relative("max_yaw_rate_rad_s", "yaw_rate"))
        estimates.append(relative("yaw_rate_lag_s", "yaw_lag"))
    if "imbalance" in fit.free:
        weaker = "port_thrust" if fit.values["imbalance"] < 0 else "starboard_thrust"
        estimates.append(relative(weaker, "imbalance"))
    return estimates


def _remarks(fit: Fit) -> list[str]:
    remarks = []
    if abs(imbalance := fit.values.get("imbalance", 0)) > 0.1:
        remarks.append(
            f"The {'port' if imbalance < 0 else 'starboard'} side gives "
            f"{math.exp(-abs(imbalance)):.0%} of the other's thrust: check its propeller and ESC."
        )
    currents = [
        math.hypot(value, fit.values[name.replace("_x_", "_y_")])
        for name, value in fit.values.items()
        if name.startswith("current_x")
    ]
    if max(currents) > 0.02:
        remarks.append(f"A current of {max(currents):.2f} m/s was found, and allowed for.")
    return remarks


def _remarks_on_heave(heave: HeaveFit | None) -> list[str]:
    if heave is None:
        return [
            "The recording shows no clear steps of depth, so heave and buoyancy are the profile's. "
            "`pilotfish run --identify` makes them, if it starts at least 0.7 m deep."
        ]
    if heave.keys["buoyancy_n"][0] <= 0:
        return ["The vehicle does not surely float. Before a dive, take out some ballast."]
    return []


def _plot(
    samples: Samples, predicted: Floats, axis: int, shaded: list[tuple[float, float]]
) -> Plot:
    on_axis = samples.axis == axis
    t_s = samples.t_s[on_axis]
    series = [
        Series("measured", t_s, samples.value[on_axis]),
        Series("simulated", t_s, predicted[on_axis], fitted=True),
    ]
    return Plot(AXES[axis].capitalize(), "t, s", _SPEED_LABELS[axis], series, shaded)
