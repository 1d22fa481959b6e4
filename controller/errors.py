"""The error in a profile, kept apart so that the registry can raise it too."""

from ..firmware_bridge.errors import PilotfishError


class ProfileError(PilotfishError):
    """A key or value that a profile cannot have."""
