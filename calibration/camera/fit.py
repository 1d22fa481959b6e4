"""From pictures of a checkerboard to the camera's focal lengths, centre and distortion."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...controller.sensors.camera.geometry import shares_of
from ...controller.util.arrays import Floats, Frame
from ...firmware_bridge.errors import PilotfishError
from ..result import Calibration, Plot, Quantity, Series, judge, rounded

MIN_VIEWS = 5
MAX_VIEWS = 30
SEARCH_WIDTH_PX = 960
SAME_VIEW_SHARE = 0.02
"""Views whose corners differ by less than this share of the frame count as one."""
WHAT_TO_RECORD = (
    "Take 10 to 20 sharp pictures of a flat board, under water through the housing: tilt it by "
    "20° to 45° in different directions, and bring it into each corner of the frame."
)


class BoardView(NamedTuple):
    name: str
    corners_px: Floats


class _Lens(NamedTuple):
    rms_px: float
    matrix: Floats
    distortion: Floats
    errors_px: Floats
    """Standard errors of fx, fy, cx and cy."""
    view_rms_px: Floats
    tilts_deg: Floats


def calibrate_camera(pictures: Iterable[tuple[str, Frame]], board: tuple[int, int]) -> Calibration:
    """`board` counts inner corners. `pictures` are named, and grey or BGR."""
    found, n_pictures, size = _find_boards(pictures, board)
    views = _most_varied(found, max(size))
    if len(views) < MIN_VIEWS:
        raise PilotfishError(
            f"A board of {board[0]}x{board[1]} inner corners shows in {len(found)} of {n_pictures} "
            f"pictures, in {len(views)} different poses, but {MIN_VIEWS} are needed. "
            f"Check --board: it counts the points where four squares meet. {WHAT_TO_RECORD}"
        )
    notes = []
    lens = _fit(views, board, size)
    is_blurred = lens.view_rms_px > max(3 * float(np.median(lens.view_rms_px)), max(size) / 1000)
    if is_blurred.any() and (~is_blurred).sum() >= MIN_VIEWS:
        names = ", ".join(view.name for view, bad in zip(views, is_blurred, strict=True) if bad)
        notes.append(f"Left out, as blurred or bent: {names}.")
        views = [view for view, bad in zip(views, is_blurred, strict=True) if not bad]
        lens = _fit(views, board, size)

    focal_px, centre_px = np.diag(lens.matrix)[:2], lens.matrix[:2, 2]
    errors_px = np.maximum(lens.errors_px, _scatter_between_views(views, board, size))
    corners_px = np.concatenate([view.corners_px for view in views])
    covered = cv2.contourArea(cv2.convexHull(corners_px)) / math.prod(size)
    focal_error = float((errors_px[:2] / focal_px).max())
    tilt_deg = float(np.sort(lens.tilts_deg)[-2])
    verdict = judge(
        (focal_error, 0.005, 0.02),
        (lens.rms_px / max(size), 1 / 1000, 1 / 300),
        (1 - covered, 0.65, 0.85),
        (-tilt_deg, -15, -8),
    )
    reason = (
        f"The focal length is known to {focal_error:.2%}, and corners are off by "
        f"{lens.rms_px:.2f} px. The board covered {covered:.0%} of the frame, and was tilted by up "
        f"to {tilt_deg:.0f}°."
    )
    fov_deg = np.degrees(2 * np.arctan(np.array(size) / 2 / focal_px))
    intrinsics = zip(("fx", "fy", "cx", "cy"), (*focal_px, *centre_px), errors_px, strict=True)
    return Calibration(
        [
            *(Quantity(name, float(value), float(error)) for name, value, error in intrinsics),
            Quantity("rms", lens.rms_px),
            Quantity("distortion", tuple(lens.distortion.tolist())),
            Quantity("fov_deg", tuple(fov_deg.tolist())),
            Quantity("frame_px", size),
            Quantity("views", len(views)),
        ],
        verdict,
        reason if verdict == "good" else f"{reason} {WHAT_TO_RECORD}",
        {
            "camera": {
                "horizontal_fov_deg": rounded(fov_deg[0]),
                "vertical_fov_deg": rounded(fov_deg[1]),
                "optical_centre": rounded(shares_of(centre_px, *size)),
                "distortion": rounded(lens.distortion),
            }
        },
        _plots(corners_px, lens, size),
        notes,
    )


def _find_boards(
    pictures: Iterable[tuple[str, Frame]], board: tuple[int, int]
) -> tuple[list[BoardView], int, tuple[int, int]]:
    views: list[BoardView] = []
    n_pictures, size = 0, (1, 1)
    for name, picture in pictures:
        n_pictures += 1
        grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        corners_px = _find_corners(grey, board)
        if corners_px is None:
            continue
        height, width = grey.shape
        if views and size != (width, height):
            raise PilotfishError(
                f"{name} is {width}x{height}, but {views[0].name} is {size[0]}x{size[1]}. "
                "Give pictures from one camera, in the mode that it uses on a run."
            )
        size = width, height
        views.append(BoardView(name, corners_px))
    return views, n_pictures, size


def _find_corners(grey: Any, board: tuple[int, int]) -> Floats | None:
    shrink = max(1.0, max(grey.shape) / SEARCH_WIDTH_PX)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    if min(small.shape) < 4 * min(board) + 20:
        return None
    found, corners = cv2.findChessboardCorners(small, board, flags=flags)
    if not found:
        return None
    corners = ((corners.reshape(-1, 2) + 0.5) * shrink - 0.5).astype(np.float32)
    grid = corners.reshape(board[1], board[0], 2)
    square_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
    # A window that reaches the next corner is pulled toward it.
    half_window_px = max(2, int(square_px / 3))
    stop = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 30, 0.005
    refined = cv2.cornerSubPix(grey, corners, (half_window_px, half_window_px), (-1, -1), stop)
    return np.asarray(refined, np.float32).reshape(-1, 2)


def _most_varied(views: list[BoardView], frame_px: int) -> list[BoardView]:
    """A video repeats each pose, which would slow the fit and make it look surer than it is."""
    chosen: list[BoardView] = []
    corners = np.array([view.corners_px for view in views])
    distance_px = np.full(len(views), math.inf)
    while len(chosen) < MAX_VIEWS and distance_px.max(initial=0) > SAME_VIEW_SHARE * frame_px:
        chosen.append(views[distance_px.argmax()])
        for either_way in chosen[-1].corners_px, chosen[-1].corners_px[::-1]:
            apart_px = np.linalg.norm(corners - either_way, axis=-1).max(-1)
            distance_px = np.minimum(distance_px, apart_px)
    return chosen


def _fit(views: list[BoardView], board: tuple[int, int], size: tuple[int, int]) -> _Lens:
    squares = np.zeros((math.prod(board), 3), np.float32)
    squares[:, :2] = np.mgrid[: board[0], : board[1]].T.reshape(-1, 2)
    try:
        # k3 would bend wildly in the frame's corners, which a board seldom reaches.
        rms_px, matrix, distortion, rotations, _, errors, _, view_rms_px = (
            cv2.calibrateCameraExtended(
                [squares] * len(views),
                [view.corners_px for view in views],
                size,
                np.eye(3),
                np.zeros(5),
                flags=cv2.CALIB_FIX_K3,
            )
        )
    except cv2.error:
        raise PilotfishError(f"No lens explains these pictures. {WHAT_TO_RECORD}") from None
    facing = np.array([abs(cv2.Rodrigues(rotation)[0][2, 2]) for rotation in rotations])
    return _Lens(
        rms_px,
        np.asarray(matrix, float),
        np.asarray(distortion, float).ravel(),
        np.nan_to_num(np.asarray(errors, float).ravel()[:4], nan=max(size)),
        np.asarray(view_rms_px, float).ravel(),
        np.degrees(np.arccos(np.minimum(facing, 1))),
    )


def _scatter_between_views(
    views: list[BoardView], board: tuple[int, int], size: tuple[int, int]
) -> Floats:
    """A jackknife. OpenCV's own errors take corners as independent, and a bent board's are not."""
    fits = [
        _fit([view for i, view in enumerate(views) if i % MIN_VIEWS != left_out], board, size)
        for left_out in range(MIN_VIEWS)
    ]
    intrinsics = np.array([fit.matrix[[0, 1, 0, 1], [0, 1, 2, 2]] for fit in fits])
    errors_px: Floats = intrinsics.std(0) * math.sqrt(MIN_VIEWS - 1)
    return errors_px


def _plots(corners_px: Floats, lens: _Lens, size: tuple[int, int]) -> list[Plot]:
    outline_px = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]], float) * np.array(size)[:, None]
    coverage = [
        Series("corners", corners_px[:, 0], size[1] - corners_px[:, 1]),
        Series("frame", outline_px[0], outline_px[1], fitted=True),
    ]
    numbers = np.arange(1.0, len(lens.view_rms_px) + 1)
    errors = [
        Series("each view", numbers, lens.view_rms_px),
        Series("all", numbers, np.full(len(numbers), lens.rms_px), fitted=True),
    ]
    return [
        Plot("Where the board was seen", "px from the left", "px from the bottom", coverage),
        Plot("How far corners lie from the fit", "view", "rms, px", errors),
    ]
