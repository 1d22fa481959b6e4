"""Robots that are unlike their profiles, and how well a policy does on them."""

from pilotfish.controller.profile import load_profile
from pilotfish.tools.lab import lab_of
from pilotfish.tools.training.rollout import roll_out
from pilotfish.tools.training.scoring import Trial


def hidden_vehicle(profile=None):
    """The port thruster at 60%, doubled drag and 0.3 s more delay."""
    profile = profile or load_profile("auv")
    vehicle = profile.vehicle.to_table()
    drags = {key: [2 * term for term in vehicle[key]] for key in vehicle if key.endswith("_drag")}
    delay_s = [delay + 0.3 for delay in vehicle["delay_s"]]
    return lab_of(profile).exactly(
        profile.replace(vehicle=drags | {"port_thrust": 0.6, "delay_s": delay_s})
    )


def hidden_epuck(profile=None):
    """A weak left wheel, along a dark wall."""
    profile = profile or load_profile("epuck")
    return lab_of(profile).exactly(
        profile.replace(wheels={"strength": (0.75, 1.0)}, course={"reflectance": 0.3})
    )


def task_score(policy, robot, episodes=500, seed=0):
    """Training's own fitness, with the task's measures. The policy is told nothing of `robot`."""
    world = Trial(seed=seed).world(robot, episodes)
    roll_out(world, policy.spec, policy.decide)
    measures = world.measures() | {"score": world.fitness()}
    return {name: float(values.mean()) for name, values in measures.items()}
