"""Drives a `Pilot` in Enki, an independent e-puck simulator. Only the score is kept by our code."""

import importlib
import sys

import numpy as np

from pilotfish.controller import Pilot
from pilotfish.controller.sensors.range.response import forward_sensors
from pilotfish.tools.tasks.wall.world.arena import Arenas, Surroundings
from pilotfish.tools.tasks.wall.world.score import Scorekeeper
from pilotfish.tools.tasks.wall.world.sensors import TRANSFORMS
from pilotfish.tools.tasks.wall.world.world import make_world

DEBIAN_PACKAGES = "/usr/lib/python3/dist-packages"
TOP_SPEED_CM_PER_S = 12.8
WALL_CM = 0.4
SIGHT_CM = 17


def load_enki():
    """Debian's module, or None. Its folder goes last, so that it hides nothing of ours."""
    sys.path.append(DEBIAN_PACKAGES)
    try:
        return importlib.import_module("pyenki")
    except ImportError:
        return None
    finally:
        sys.path.remove(DEBIAN_PACKAGES)


def _populate(enki, boards, position, angle):
    world, robot = enki.World(), enki.EPuck()
    for x, y, board_angle, length in boards:
        board = enki.RectangularObject(length, WALL_CM, 5, -1)
        board.pos, board.angle = (x, y), board_angle
        world.addObject(board)
    robot.pos, robot.angle = position, angle
    world.addObject(robot)
    return world, robot


def _read(enki, boards, robot):
    """From a new robot in a new world, since a ray that stops hitting keeps its last value."""
    reach = SIGHT_CM + boards[:, 3] / 2
    in_sight = np.hypot(*(boards[:, :2] - tuple(robot.pos)).T) < reach
    world, twin = _populate(enki, boards[in_sight].tolist(), robot.pos, robot.angle)
    world.step(0.01)
    return np.array(twin.proximitySensorValues)


def drive(enki, policy, seed, transform="none", scenario="course", duration_s=None):
    """One run, in the arena and from the start that our own scenario would draw."""
    pilot, profile = Pilot(policy), policy.spec.profile
    ours = make_world(profile, scenario, seed, (1,))
    (outline,), ((x, y, heading),) = ours.outline(0), ours.pose().tolist()
    corners = 100 * (outline[:, 0] + 1j * outline[:, 1])
    edges = np.diff(corners)
    centres = corners[:-1] + edges / 2 - 0.5j * WALL_CM * edges / abs(edges)
    boards = np.stack([centres.real, centres.imag, np.angle(edges), abs(edges)], -1)
    world, robot = _populate(enki, boards.tolist(), (100 * x, 100 * y), heading)
    world.setRandomSeed(seed)
    walls, score, period_s = Arenas([outline[:-1]]), Scorekeeper(profile, 1), 1 / pilot.rate_hz

    def surroundings():
        position = np.array([list(robot.pos)], np.float32).T / 100
        return Surroundings(walls.segments[..., None], position)

    score.start([0], surroundings().place_m())
    forward = forward_sensors(profile)
    for step in range(round((duration_s or ours.scenario.duration_s) / period_s)):
        if step == round(ours.scenario.score_from_s / period_s):
            score.restart_clock()
        readings = _read(enki, boards, robot)
        command = pilot.step(TRANSFORMS[transform](readings), step * period_s)
        robot.leftSpeed, robot.rightSpeed = (TOP_SPEED_CM_PER_S * wheel for wheel in command)
        world.step(period_s)
        around = surroundings()
        # Enki pushes a robot back out of a wall, so half a millimetre counts as contact.
        gap_m = around.distance_m - profile.wheels.body_radius_m
        score.note_gap(np.where(gap_m < 5e-4, 0, gap_m), period_s)
        score.note_reading(readings[forward].max(keepdims=True).astype(np.float32))
        score.note_place(around.place_m(), walls.perimeter_m)
    return {name: float(values[0]) for name, values in score.measures().items()}
