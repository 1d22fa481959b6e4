"""The wall task: its scenarios, its training methods and its pass mark."""

from ....controller.tasks.wall.states import LADDER
from ...training.request import Task
from .paper.trainer import train_actor_critic
from .recipes import train_network, train_reactive
from .world.sensors import TRANSFORMS
from .world.world import make_world

TASK = Task(
    make_world,
    {"course": 200, "paper": 200, "stalls": 200, "open": 200, "pickup": 200, "long": 50},
    {"search": train_network, "pid": train_reactive, "actor-critic": train_actor_critic},
    LADDER,
    tuple(name for name in TRANSFORMS if name != "none"),
)
