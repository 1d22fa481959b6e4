"""What a cable follower can measure of its own driving, for learning on board.

No knob changes the speed. To one camera, a vehicle that flies high or against a current looks just
like a slow one, and a policy that had learnt to push harder there would be too fast elsewhere.
"""

import numpy as np

from ...profile import Profile
from ...runtime.modes.learn.score import Knob, Score, Sensed
from ...util.arrays import Bools, Floats
from .measurement import THETA, YG
from .rewards import CENTRED_HALF_FRAMES, CENTRED_RAD, risk, tracking_reward

OFFSET_WEIGHT = 3.0
"""With four axes, for a squared half-frame of offset: about what training charges."""


class CableScore(Score):
    """The trainers' tracking reward at the working speed, with a soft edge to "centred" so that
    small gains show."""

    window_s = 6.0
    knobs = {
        "yaw_bias": Knob("bias", (0, 1), 0.03, -8, 8),
        "yaw_gain": Knob("gain", (0, 1), 0.15, -3, 6),
    }
    table_knobs = {"yaw_trim": Knob("trim", (0, 1), 0.15, -3, 4)}

    def __init__(self, profile: Profile, runs: int) -> None:
        self._period_s = 1 / profile.control.rate_hz
        self._seen, self._command = np.zeros((runs, 2)), np.zeros((runs, len(profile.axes)))

    def __call__(self, sensed: Sensed) -> Floats:
        measurement, command, following = sensed
        np.copyto(self._seen, measurement[:, THETA:YG], where=measurement[:, :THETA] > 0)
        theta, xg = self._seen.T
        off = (theta / CENTRED_RAD) ** 2 + (xg / CENTRED_HALF_FRAMES) ** 2
        centred = 1 / (1 + off * off / 2)
        change = np.abs(command - self._command).sum(-1) / self._period_s
        self._command[:] = command
        reward = tracking_reward(1.0, np.ones(()), centred, change, risk(xg), np.zeros(()))
        return np.where(following, reward, np.minimum(reward, 0))

    def reset(self, which: Bools) -> None:
        self._seen[which] = self._command[which] = 0


class HoverScore(CableScore):
    """Surge and heave are left alone. The state's loops find a weak thruster or a current."""

    knobs = {
        "yaw_bias": Knob("bias", (0, 1, 0, 0), 0.02, -6, 6),
        "yaw_gain": Knob("gain", (0, 1, 0, 0), 0.15, -3, 4),
        "sway_gain": Knob("gain", (0, 0, 1, 0), 0.15, -3, 4),
    }
    table_knobs = {"yaw_trim": Knob("trim", (0, 1, 0, 0), 0.15, -3, 4)}

    def __call__(self, sensed: Sensed) -> Floats:
        reward = super().__call__(sensed)
        _, xg = self._seen.T
        return np.asarray(reward - OFFSET_WEIGHT * xg * xg * sensed.following)
