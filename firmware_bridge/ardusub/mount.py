"""Where the camera's mount was told to point. Nothing reports where the lens really looks."""

from .vehicle_state import VehicleState

TOLERANCE_DEG = 5.0
RENAMED_IN = (4, 3)
_OLD_NAMES, _CENTIDEGREES = ("MNT_TYPE", "MNT_ANGMIN_TIL", "MNT_ANGMAX_TIL"), 0.01
_NEW_NAMES = ("MNT1_TYPE", "MNT1_PITCH_MIN", "MNT1_PITCH_MAX")


def mount_parameter_names(vehicle: VehicleState) -> tuple[str, str, str]:
    """The parameters for the mount's type, and its lowest and highest pitch."""
    return _NEW_NAMES if vehicle.is_at_least(RENAMED_IN) else _OLD_NAMES


def mount_tilt_deg(vehicle: VehicleState) -> float | None:
    """The mount's tilt below the horizon, or None without one. CamTilt is 0 fully up, 1 down."""
    names = mount_parameter_names(vehicle)
    kind, lowest, highest = map(vehicle.parameters.get, names)
    travel = vehicle.named.get("CamTilt")
    if not kind or lowest is None or highest is None or travel is None:
        return None
    return (travel * (highest - lowest) - highest) * (_CENTIDEGREES if names == _OLD_NAMES else 1)


def tilt_problem(vehicle: VehicleState, wanted_deg: float | None) -> str | None:
    """What is wrong with the mount's tilt. `wanted_deg` is None for a camera that is not on it."""
    tilt_deg = mount_tilt_deg(vehicle)
    if wanted_deg is None or tilt_deg is None or abs(tilt_deg - wanted_deg) <= TOLERANCE_DEG:
        return None
    return (
        f"its mount points {round(tilt_deg)} degrees below the horizon, and camera.tilt_deg is "
        f"{wanted_deg:g}"
    )
