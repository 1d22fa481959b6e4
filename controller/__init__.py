"""What runs on the vehicle. For a loop of your own, `Pilot` is all you need."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..firmware_bridge.errors import PilotfishError

if TYPE_CHECKING:
    from .pilot import Pilot
    from .policy.policy import Policy

__all__ = ["Pilot", "PilotfishError", "Policy"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that commands which need no numpy start without it."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".pilot", __name__), name)
