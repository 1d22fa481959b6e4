"""The camera as a part of a robot."""

import math
from typing import Any

import numpy as np

from ....firmware_bridge.clock import Clock
from ....firmware_bridge.errors import PilotfishError
from ...faults import HOLD, Fault, Faults
from ...interfaces import Feed, Reading, ReadingCheck, Sensor
from ...profile import Profile
from ...profile.schema import Section, key
from .settings import Camera


class CameraSettings(Section):
    camera: Camera = key(Camera(), "The camera and its mounting.")


class CameraSensor(Sensor):
    name = "camera"
    gives_frames = True
    settings = CameraSettings
    faults = {
        "camera_frozen": Fault(
            HOLD,
            "The camera repeats one picture",
            "Restart the camera or its stream.",
            dates_reading=True,
        ),
    }

    def field_names(self, profile: Profile) -> tuple[str, ...]:
        return ()

    def accept(self, reading: Any, profile: Profile) -> Any:
        frame = np.asarray(reading)
        is_picture = frame.ndim == 2 or (frame.ndim == 3 and frame.shape[2] in (1, 3, 4))
        if frame.dtype != np.uint8 or not is_picture or frame.size == 0:
            raise PilotfishError(
                f"The reading is {frame.dtype} of shape {frame.shape}, but this policy takes a "
                "uint8 frame: grey (height, width) or BGR (height, width, 3)."
            )
        return frame

    def open(self, source: str, profile: Profile, clock: Clock) -> Feed:
        import cv2  # Commands that only read a policy or a log are spared OpenCV.

        from .feed import open_camera

        cv2.setNumThreads(1)  # The loop must never wait for a worker of ordinary priority.
        return open_camera(source, profile.camera, clock)

    def health(self, profile: Profile, is_recording: bool) -> ReadingCheck:
        return CameraHealth(profile, is_recording).check

    def describe(self, value: Any) -> str:
        return f"{value.shape[1]} x {value.shape[0]}"


class CameraHealth:
    """Notices a frozen picture. A live sensor has noise, so its frames never repeat exactly."""

    def __init__(self, profile: Profile, is_recording: bool) -> None:
        self._frozen_s = math.inf if is_recording else profile.safety.frozen_s
        self._sample = b""
        self._changed_at_s = 0.0

    def check(self, reading: Reading, moving: bool) -> Faults:
        frame = reading.value
        sample = frame[:: max(1, len(frame) // 8)].tobytes()
        if sample != self._sample:
            self._sample, self._changed_at_s = sample, reading.arrived_at_s
        same_s = reading.arrived_at_s - self._changed_at_s
        return (("camera_frozen", f"for {same_s:.1f} s"),) if same_s >= self._frozen_s else ()


CAMERA = CameraSensor()
