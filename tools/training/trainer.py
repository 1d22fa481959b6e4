"""Training by a method's name, with the record of how it went."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

from ...controller.policy.fit import record_of
from ...controller.policy.policy import Policy
from ...controller.policy.spec import NO_TRIM
from ...controller.registry import task_named
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..lab import lab_named
from .perturbation import train_by_perturbation
from .request import Progress, Request, no_progress
from .scoring import Estimate, require_known, score, summarise


class Trained(NamedTuple):
    policy: Policy
    scores: dict[str, Estimate]
    why_failed: str | None
    """Why the policy cannot do its task, if it cannot."""


def state_named(name: str, task_name: str) -> str:
    """The full name of a state: "paper" stands for the newest "cable-paper/N"."""
    names: dict[str, str] = {}
    for full in task_named(task_name).states:
        family = full.partition("/")[0]
        names |= {family.removeprefix(f"{task_name}-"): full, full: full}
    require_known("state", name.lower(), task_name, list(names))
    return names[name.lower()]


def train(request: Request, method: str | None = None, progress: Progress = no_progress) -> Trained:
    task_name = request.profile.task
    methods = {**lab_named(task_name).methods, "perturb": train_by_perturbation}
    method = (method or next(iter(methods))).lower()
    require_known("method", method, task_name, list(methods))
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
