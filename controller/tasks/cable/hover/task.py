"""The cable task for a vehicle with four axes."""

from ....bodies.underwater.hovering import HOVERING
from ....sensors.camera.sensor import CAMERA
from ....sensors.navigation.sensors import NAVIGATION
from ..task import TASK as TWO_AXES
from ..task import CableTask


class HoverTask(CableTask):
    body, sensors = HOVERING, (CAMERA, *NAVIGATION)
    basic = TWO_AXES


TASK = HoverTask()
