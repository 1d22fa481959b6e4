"""The score in simulation below which a policy cannot do its task."""

from collections.abc import Mapping

from .bodies.wheeled.motion import cruise_share
from .profile import Profile
from .tasks.cable.rewards import working_speed_m_per_s

MAX_LOST_SHARE = MAX_COLLIDED_SHARE = 0.1
MIN_BAND_SHARE = 0.6
MIN_CABLE_SPEED_SHARE, MIN_WALL_SPEED_SHARE = 0.4, 0.2
"""Of the cruise."""


def why_failed(profile: Profile, score: Mapping[str, float]) -> str | None:
    """Why these mean measures show a policy that cannot do its task, or None if it can."""
    return (_of_cable if profile.task == "cable" else _of_wall)(profile, score)


def _of_cable(profile: Profile, score: Mapping[str, float]) -> str | None:
    lost, speed = score["lost"], score["speed_m_per_s"]
    least_speed = MIN_CABLE_SPEED_SHARE * working_speed_m_per_s(profile)
    if not lost <= MAX_LOST_SHARE:
        return f"it loses the cable in {lost:.1%} of runs, and at most {MAX_LOST_SHARE:.0%} may"
    if not speed >= least_speed:
        return f"it makes {speed:.2f} m/s along the cable, and needs {least_speed:.2f} m/s"
    return None


def _of_wall(profile: Profile, score: Mapping[str, float]) -> str | None:
    collided, in_band, speed = score["collided"], score["in_band"], score["speed_m_per_s"]
    least_speed = MIN_WALL_SPEED_SHARE * cruise_share(profile) * profile.wheels.top_speed_m_per_s
    if not collided <= MAX_COLLIDED_SHARE:
        return f"it collides in {collided:.1%} of runs, and at most {MAX_COLLIDED_SHARE:.0%} may"
    if not speed >= least_speed:
        return f"it makes {speed:.3f} m/s along the wall, and needs {least_speed:.3f}"
    if not in_band >= MIN_BAND_SHARE:
        return f"it is in the band {in_band:.1%} of the time, and needs {MIN_BAND_SHARE:.0%}"
    return None
