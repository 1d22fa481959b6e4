"""A log's frames with the detected line on them, and the moments worth showing."""

import cv2
import numpy as np

from ...controller.flightlog.reader import FramePlace, LoggedFrame
from ...controller.profile import Profile
from ...controller.registry import task_of
from ...controller.util.arrays import Frame
from ...firmware_bridge.errors import PilotfishError
from .digest import Digest

SPREAD_FRAMES = 6
FAULTS_PICTURED = 3
ROUND_FAULT_S = (-1.0, 0.0, 1.0)
BEFORE_END_S = (2.0, 1.0, 0.0)


def picture_of(frame: LoggedFrame, profile: Profile) -> Frame:
    """A frame that safety kept from the pilot has nothing drawn on it."""
    image = cv2.imdecode(np.frombuffer(frame.jpeg or b"\0", np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise PilotfishError(
            f"The log's frame at {frame.t_s:.1f} s is not a JPEG picture. "
            "Give a log as `pilotfish run` left it."
        )
    picture, found = np.asarray(image, np.uint8), frame.measurement
    return picture if found is None else task_of(profile).annotate(picture, found)


def telling_frames(digest: Digest, most: int) -> list[FramePlace]:
    """The end first, then the first faults and the last sight of what it follows, then the rest."""
    places = digest.log.frame_places
    if not places:
        return []
    times_s = np.array([place.t_s for place in places])
    start_s = digest.measurer.started_at_s or 0.0
    faults_s = [span.from_s for span in digest.spans if span.from_s >= start_s][:FAULTS_PICTURED]
    wanted_s = [times_s[-1] - before_s for before_s in reversed(BEFORE_END_S)]
    if digest.measurer.last_seen_s is not None:
        faults_s.insert(0, digest.measurer.last_seen_s)
    wanted_s += [fault_s + shift_s for fault_s in faults_s for shift_s in ROUND_FAULT_S]
    wanted_s += np.linspace(start_s, times_s[-1], SPREAD_FRAMES, endpoint=False).tolist()
    nearest = dict.fromkeys(int(np.abs(times_s - t_s).argmin()) for t_s in wanted_s)
    return [places[index] for index in sorted(list(nearest)[:most])]
