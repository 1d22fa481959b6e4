"""A whole robot: every section, and what must hold between them."""

from ..bodies.underwater.settings import Vehicle
from ..bodies.underwater.thrusters import REFERENCE_THRUSTERS, ThrustCurve, Thruster, check_layout
from ..bodies.wheeled.settings import Wheels
from ..links.ardusub.settings import ArduSub
from ..sensors.camera.settings import Camera
from ..sensors.range.settings import Infrared
from ..tasks.cable.settings import Cable
from ..tasks.wall.settings import Course
from .control import Control, Limits
from .link import LinkSettings
from .safety import Safety
from .schema import Decider, ProfileError, Section, key

FORMAT_VERSION = 1


class Profile(Section):
    format: int = key(FORMAT_VERSION, "Version of this file's format.", 1, FORMAT_VERSION)
    name: str = key("auv", "What logs and reports call this robot.")
    task: str = key("cable", "What it follows.", choices=("cable", "wall"), by=Decider.BOTH)
    link: LinkSettings = key(LinkSettings(), "The wire to the robot.")
    control: Control = key(Control(), "Rate, speed and length of a run.")
    limits: Limits = key(Limits(), "Limits that bind every policy.")
    safety: Safety = key(Safety(), "When a run stops.")
    camera: Camera = key(Camera(), "The camera and its mounting.", task="cable")
    vehicle: Vehicle = key(Vehicle(), "Dynamics, and how well they are known.", task="cable")
    cable: Cable = key(Cable(), "The cable and the water around it.", task="cable")
    thrust_curve: ThrustCurve = key(ThrustCurve(), "Force against pulse width.", task="cable")
    thrusters: tuple[Thruster, ...] = key(
        REFERENCE_THRUSTERS,
        "One table for each thruster.",
        task="cable",
        links=("maestro", "board"),
    )
    ardusub: ArduSub = key(
        ArduSub(), "Used if the link is ardusub.", task="cable", links=("ardusub",)
    )
    wheels: Wheels = key(Wheels(), "Body and wheels.", task="wall")
    ir: Infrared = key(Infrared(), "The IR sensors.", task="wall")
    course: Course = key(Course(), "Where the robot drives.", task="wall")

    def check(self) -> None:
        if (self.link.kind == "epuck") != (self.task == "wall"):
            raise ProfileError(
                f"link.kind is {self.link.kind!r}, which cannot do the task {self.task!r}: "
                "epuck goes with wall, the others with cable."
            )
        check_layout(self.thrusters, self.thrust_curve, self.link.kind)

    @property
    def axes(self) -> tuple[str, str]:
        return ("surge", "yaw") if self.task == "cable" else ("left", "right")
