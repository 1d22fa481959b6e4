"""Four published models of the BlueROV2: mass with added mass, and [linear, quadratic] drag.

Einarsson and Lipenitis give no masses, so theirs are Wu's. Yaw is left out: in depth hold the
autopilot closes that loop.
"""

MODELS = {
    "Wu": (17.0, 24.2, (4.03, 18.18), (6.22, 21.66)),
    "von Benzon et al.": (19.86, 20.62, (13.7, 141.0), (0.0, 217.0)),
    "Einarsson and Lipenitis": (17.0, 24.2, (25.15, 17.77), (7.364, 125.9)),
    "Gazebo": (10.0, 10.0, (0.0, 33.7), (0.0, 54.2)),
}


def as_published(profile, name):
    """That hull exactly. Gain, dead zones, delay and current still vary."""
    keys = ("surge_mass_kg", "sway_mass_kg", "surge_drag", "sway_drag")
    hull = dict(zip(keys, MODELS[name], strict=True))
    return profile.replace(vehicle=hull | {"mass_spread": 1, "drag_spread": 1, "sway_spread": 1})
