"""What a training method is asked, and how it reports."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ...controller.policy.policy import Policy
from ...controller.profile import Profile

FIRST_TRAINING_SEED = 2**32
"""Worlds for training have seeds from here up, and those for scoring below: they never meet."""


class Request(NamedTuple):
    """What the user asked `train` for."""

    profile: Profile
    seed: int = 0
    state: str | None = None
    """A state's versioned name, or None for the method's own."""
    start: Policy | None = None
    """A policy to carry on from."""
    effort: float = 1.0
    """Multiplies the method's usual length of training."""
    workers: int = 1
    before_flags: Profile | None = None
    """The profile as its file has it, if flags changed it."""


class Progress(Protocol):
    def __call__(self, share_done: float, note: str) -> bool:
        """Report progress. False means that the user wants the best policy so far, now."""


def no_progress(share_done: float, note: str) -> bool:
    return True


Method = Callable[[Request, Progress], Policy]


def training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(FIRST_TRAINING_SEED, 2**62))
