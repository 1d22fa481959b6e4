import numpy as np

from pilotfish.controller import Policy
from pilotfish.controller.runtime.modes.learn.knobs import Knobs
from pilotfish.tools.training.perturbation import practise
from tests.hidden_robots import hidden_vehicle, task_score
from tests.support import SAMPLES, pilotfish


def test_a_few_minutes_help_a_policy_that_pulls_to_one_side():
    sound, robot = Policy.load(SAMPLES / "cable.pfp"), hidden_vehicle()
    start = Knobs(sound).policy(np.array([-20.0, 0]), {})
    schedule, _ = practise(start, robot, 480, 10, seed=0)
    learnt = schedule.knobs.policy(schedule.rule.average.mean(0), {})
    before, after = (task_score(policy, robot, 30)["score"] for policy in (start, learnt))
    assert after > before + 0.05 and schedule.rule.average[:, 0].mean() > 1


def test_the_rule_is_a_method_of_train():
    words = "train", "auv", "--method", "perturb", "--effort", 0.01, "-o", "new.pfp"
    assert "--from" in pilotfish(*words, status=1).stderr
    pilotfish(*words, "--from", SAMPLES / "cable.pfp")
    assert Policy.load("new.pfp").training["knobs"]["yaw_gain"] != 1
