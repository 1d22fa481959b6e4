"""A policy with four axes that follows a cable, without training."""

from pilotfish.controller import Policy
from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.cable.hover.recipes import loops_recipe


def plain_loops(robot="auv6", **profile_changes):
    return loops_for(load_profile(robot).replace(**profile_changes))


def loops_for(profile):
    """The first guess of `train`."""
    recipe = loops_recipe(profile)
    return Policy.from_float(recipe.spec, recipe.architecture.layers(recipe.initial), {})
