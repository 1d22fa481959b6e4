"""Training by a method's name, with the record of how it went."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

from ...controller.policy.fit import record_of
from ...controller.policy.policy import Policy
from ...controller.policy.spec import NO_TRIM, PolicySpec
from ...controller.profile import Profile
from ...controller.registry import task_of
from ...controller.state import default_state
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..lab import lab_of
from .perturbation import train_by_perturbation
from .request import Method, Progress, Request, no_progress
from .scoring import Estimate, require_known, score, summarise


class Trained(NamedTuple):
    policy: Policy
    scores: dict[str, Estimate]
    why_failed: str | None
    """Why the policy cannot do its task, if it cannot."""


def spec_named(name: str, robot: Profile) -> PolicySpec:
    """For the state of that name, where "paper" stands for the newest "cable-paper/N".

    Its profile has only the axes that this state steers.
    """
    specs: dict[str, PolicySpec] = {}
    for profile in (robot, robot.basic()):
        for full in task_of(profile).states:
            short = full.partition("/")[0].removeprefix(f"{robot.task}-")
            specs |= dict.fromkeys((short, full), PolicySpec(profile, full))
    require_known("state", name.lower(), robot.task, list(specs))
    return specs[name.lower()]


def train(request: Request, method: str | None = None, progress: Progress = no_progress) -> Trained:
    """A method, state or starting policy that knows fewer axes than the robot steers only those."""
    profile = request.profile
    if request.start is not None:
        profile = profile.for_axes(request.start.spec.profile.axes)
    if method and method.lower() not in _methods(profile):
        profile = profile.basic()
        start_axes = request.start.spec.profile.axes if request.start else profile.axes
        if method.lower() in _methods(profile) and len(start_axes) > len(profile.axes):
            raise PilotfishError(
                f"--method {method} steers only {' and '.join(profile.axes)}, but the policy after "
                f"--from steers {', '.join(start_axes)}. Make one with fewer axes: add --state "
                f"{default_state(profile)} to the `train` that made it."
            )
    request, methods = request._replace(profile=profile), _methods(profile)
    method = (method or next(iter(methods))).lower()
    require_known("method", method, profile.task, list(methods))
    if (start := request.start) is not None:
        start.spec_for(request.profile)
        if request.state not in (None, start.spec.state):
            raise PilotfishError(
                f"{start.source} has the state {start.spec.state}, and its weights mean nothing "
                f"for {request.state}. Leave out --state, or --from."
            )
        if start.spec.trim != NO_TRIM:  # The simulated robot is as its profile says.
            start = Policy.from_float(start.spec._replace(trim=NO_TRIM), start.float_layers, {})
    return judge(methods[method](request._replace(start=start), progress), method, request)


def _methods(profile: Profile) -> dict[str, Method]:
    return {**lab_of(profile).methods, "perturb": train_by_perturbation}


def train_by_imitation(
    paths: Sequence[PathLike], request: Request, progress: Progress = no_progress
) -> Trained:
    from .imitation import imitate  # Only this needs to read logs.

    return judge(imitate(paths, request, progress), "imitate", request)


def judge(policy: Policy, method: str, request: Request) -> Trained:
    """Score a fresh policy, and write that and its origin into it."""
    scores = summarise(score(policy))
    record = {
        "method": method,
        "seed": request.seed,
        "pilotfish": version("pilotfish"),
        **({"from": request.start.sha256} if request.start else {}),
        **policy.training,
        **record_of(request.before_flags or request.profile),
        "score": {name: round(value.mean, 4) for name, value in scores.items()},
    }
    policy = policy.with_training(record)
    return Trained(policy, scores, policy.why_failed)
