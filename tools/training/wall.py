"""The wall task: its scenarios, its training methods and its pass mark."""

from ...controller.states.wall import LADDER
from ..worlds.wall import make_world
from ..worlds.wall_sensors import TRANSFORMS
from .actor_critic import train_actor_critic
from .task import Task
from .wall_recipes import train_network, train_reactive

TASK = Task(
    make_world,
    {"course": 200, "paper": 200, "stalls": 200, "open": 200, "pickup": 200, "long": 50},
    {"search": train_network, "pid": train_reactive, "actor-critic": train_actor_critic},
    LADDER,
    tuple(name for name in TRANSFORMS if name != "none"),
)
