from pathlib import Path

import cv2
import numpy as np
import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.geometry import Lens, shares_of
from tests.calibration.support import calibrate, own_profile, refusal
from tests.support import pilotfish

SIZE = (400, 300)
MATRIX = np.array([[380.0, 0, 205], [0, 380, 146], [0, 0, 1]])


def photograph(tilt_rad, place):
    """A board of 7x5 inner corners, through a pinhole."""
    squares = np.pad(np.indices((6, 8)).sum(0) % 2 * 215 + 20, 1, constant_values=235)
    board = np.kron(squares, np.ones((20, 20))).astype(np.uint8)
    rotation = cv2.Rodrigues(np.array([*tilt_rad, 0.1]))[0]
    centred = np.array([[0.05, 0, -5], [0, 0.05, -4], [0, 0, 1]])
    placing = MATRIX @ np.column_stack([rotation[:, :2], (*place, 16)]) @ centred
    picture = cv2.warpPerspective(
        cv2.GaussianBlur(board, (5, 5), 0), placing, SIZE, borderValue=128
    )
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)


def poses(tilt_rad):
    turns = np.arange(8) * np.pi / 4
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    return [photograph(tilt_rad * way, way * (3, 2)) for way in circle]


def save(pictures):
    Path("photos").mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(f"photos/{number}.png", picture)
    return "photos"


def test_the_published_focal_length(shared_data):
    robot = own_profile("auv")
    result = calibrate("camera", shared_data / "checkerboard", "--board", "9x6", "--robot", robot)
    assert [result["fx"], result["fy"]] == pytest.approx([535.9, 535.9], rel=0.01)
    assert [result["cx"], result["cy"]] == pytest.approx([342.3, 235.6], abs=3)
    assert result["rms"] < 0.4
    assert result["verdict"] == "good"
    # The lens that the detector will use is the one that was fitted.
    matrix = np.array([[result["fx"], 0, result["cx"]], [0, result["fy"], result["cy"]], [0, 0, 1]])
    ray, zero = np.array([[0.4, -0.3, 1]]), np.zeros(3)
    pixel = cv2.projectPoints(ray, zero, zero, matrix, np.array(result["distortion"]))[0][0]
    seen_as = Lens(load_profile(robot).camera).rays(shares_of(pixel, 640, 480))
    assert seen_as == pytest.approx(ray[:, :2], abs=1e-3)


def test_a_video_counts_each_pose_once():
    video = cv2.VideoWriter("board.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, SIZE)
    for picture in poses(0.5):
        video.write(picture)
        video.write(picture)
    video.release()
    result = calibrate("camera", "board.avi", "--board", "5X7")
    assert result["views"] == 8
    assert result["fx"] == pytest.approx(380, rel=0.01)


def test_a_board_that_is_never_tilted_is_refused():
    robot = own_profile("auv")
    before = Path(robot).read_text()
    assert "tilt it" in refusal("camera", save(poses(0)), "--board=7x5", "--robot", robot, "--json")
    assert Path(robot).read_text() == before


def test_wrong_boards_and_mixed_cameras_are_refused():
    first, second, *_ = poses(0.5)
    folder = save([first, cv2.resize(second, (480, 360))])
    assert "Check --board" in refusal("camera", folder, "--board", "8x6")
    assert "one camera" in refusal("camera", folder, "--board", "7x5")
    pilotfish("calibrate", "camera", folder, "--board", "9", status=2)
