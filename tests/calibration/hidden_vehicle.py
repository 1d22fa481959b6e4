"""A vehicle with hidden values, integrated apart from the product's own equations."""

from typing import NamedTuple

import numpy as np

STEP_S = 0.1
SUBSTEPS = 10


class Hidden(NamedTuple):
    surge_mass_kg: float = 80.0
    yaw_inertia_kg_m2: float = 6.0
    surge_drag: tuple = (15.0, 41.0)
    yaw_drag: tuple = (4.0, 6.0)
    delay_steps: int = 0
    port_thrust: float = 1.0
    current_m_per_s: tuple = (0.0, 0.0)

    @classmethod
    def drawn(cls, rng):
        mass, inertia, *drag = np.exp(rng.uniform(-0.7, 0.7, 6)) * (80, 6, 15, 41, 4, 6)
        return cls(mass, inertia, tuple(drag[:2]), tuple(drag[2:]), int(rng.integers(6)))


def steps(rng, duration_s, surge=(-0.2, 0.8), yaw=(-0.6, 0.6)):
    """Random commands, each held for a few seconds."""
    n = round(duration_s / STEP_S)
    return np.column_stack(
        [
            np.repeat(rng.uniform(*span, n), rng.integers(*held, n))[:n]
            for span, held in ((surge, (20, 70)), (yaw, (8, 35)))
        ]
    )


def record(hidden, commands, rng, noise=0.02):
    """Rows of t, surge, yaw, u and r, for the reference vehicle's thrust and sway."""
    u = v = r = heading = port_n = starboard_n = 0.0
    dt, speeds = STEP_S / SUBSTEPS, []
    (a_u, b_u), (a_r, b_r), mass = hidden.surge_drag, hidden.yaw_drag, hidden.surge_mass_kg
    for surge, yaw in commands.tolist():
        carried = np.dot(hidden.current_m_per_s, (np.cos(heading), np.sin(heading)))
        speeds.append((u + carried, r))
        for _ in range(SUBSTEPS):
            port_n += ((60 * surge + 40 * yaw) * hidden.port_thrust - port_n) * dt / 0.15
            starboard_n += (60 * surge - 40 * yaw - starboard_n) * dt / 0.15
            u += dt * (port_n + starboard_n + 100 * v * r - a_u * u - b_u * u * abs(u)) / mass
            v += dt * (-mass * u * r - 25 * v - 80 * v * abs(v)) / 100
            torque = (port_n - starboard_n) * 0.25
            r += dt * (torque - a_r * r - b_r * r * abs(r)) / hidden.yaw_inertia_kg_m2
            heading += dt * r
    late = np.array([speeds[0]] * hidden.delay_steps + speeds)[: len(commands)]
    t_s = np.arange(len(commands)) * STEP_S
    return np.column_stack([t_s, commands, late + rng.normal(0, noise, late.shape)])


def save(path, rows, header="t,surge,yaw,u,r"):
    np.savetxt(path, rows, "%.4f", ",", header=header, comments="")
    return path


def worst_errors(result, hidden):
    """Of the masses, and of drag from a third of the top speed seen up to it, as shares."""
    masses = [result[key] / getattr(hidden, key) for key in ("surge_mass_kg", "yaw_inertia_kg_m2")]
    drags = []
    for key, top in ("surge_drag", "top_speed_seen_m_per_s"), ("yaw_drag", "top_turn_seen_rad_s"):
        speeds = np.linspace(1 / 3, 1, 5) * result[top]
        drags += [
            np.polyval(result[key][::-1], speeds) / np.polyval(getattr(hidden, key)[::-1], speeds)
        ]
    return np.abs(np.subtract(masses, 1)).max(), np.abs(np.subtract(drags, 1)).max()
