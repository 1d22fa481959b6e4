"""A robot is a profile: one TOML file that training, emulation and the loop all read."""

from ..errors import ProfileError
from .reader import BUILT_IN_ROBOTS, is_built_in, load_profile, parse_profile, profile_from_table
from .robot import Profile

__all__ = [
    "BUILT_IN_ROBOTS",
    "Profile",
    "ProfileError",
    "is_built_in",
    "load_profile",
    "parse_profile",
    "profile_from_table",
]
