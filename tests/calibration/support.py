import json

from tests.support import pilotfish


def calibrate(*arguments, stdin=None):
    return json.loads(pilotfish("calibrate", *arguments, "--json", stdin=stdin).stdout)


def refusal(*arguments, stdin=None):
    return pilotfish("calibrate", *arguments, status=1, stdin=stdin).stderr


def own_profile(robot):
    pilotfish("init", robot, "-o", "mine.toml")
    return "mine.toml"
