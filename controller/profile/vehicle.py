"""The profile's section on an underwater vehicle's dynamics."""

from .schema import Section, key


class Vehicle(Section):
    surge_mass_kg: float = key(80.0, "Mass in surge, with the water it carries.", 0.1, 1e5)
    yaw_inertia_kg_m2: float = key(6.0, "Inertia in yaw, with the water it carries.", 1e-3, 1e5)
    max_surge_n: float = key(120.0, "Force of a full surge command.", 0.1, 1e5)
    max_yaw_nm: float = key(20.0, "Torque of a full yaw command.", 0.01, 1e5)
