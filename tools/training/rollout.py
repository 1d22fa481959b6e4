"""Runs episodes through the same steering code that drives a real robot."""

from collections.abc import Callable

from ...controller.policy.spec import PolicySpec
from ...controller.steering import Decide, Steering
from ...controller.util.arrays import Floats
from .world import World


def roll_out(
    world: World, spec: PolicySpec, decide: Decide, watch: Callable[[Floats], None] | None = None
) -> None:
    """Play the world's episodes to their end. `watch` gets each step's command."""
    steering = Steering(spec, world.batch_shape)
    for _ in range(world.n_steps):
        command = steering.step(world.measure(), decide)
        world.step(command)
        if watch is not None:
            watch(command)
