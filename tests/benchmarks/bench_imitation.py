"""How many episodes a start from imitation saves OLPOMDP, in the `paper` scenario."""

import tempfile
from pathlib import Path

import numpy as np

from pilotfish.controller import Pilot
from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.cable.paper.trainer import (
    BASELINE_RATE,
    Olpomdp,
    SoftmaxNetwork,
    practise,
    starting_point,
)
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.trainer import train_by_imitation
from tests.flights import drive
from tests.scripted_pilot import record_by_hand
from tests.support import SAMPLES

RUNS, EPISODES, SMOOTHING = 50, 1000, 20
SHOWN_S = 120
MARKS = {"lost": 0.2, "centred": 0.5}


def imitations(profile, folder):
    record_by_hand(folder / "scripted pilot", profile, SHOWN_S)
    drive(folder / "supply policy", Pilot.load(SAMPLES / "cable.pfp"), SHOWN_S, 0)
    for path in sorted(folder.iterdir()):
        policy = train_by_imitation([path], Request(profile)).policy
        print(f"{path.name}: {policy.training}", flush=True)
        yield path.name, policy


def main():
    profile, rng = load_profile("auv"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        starts = {"random weights": None, **dict(imitations(profile, Path(folder)))}
    points = [starting_point(Request(profile, start=s), RUNS, rng) for s in starts.values()]
    spec, first = points[0]
    together = np.concatenate([network.parameters for _, network in points])
    learner = Olpomdp(SoftmaxNetwork(first.architecture, together), BASELINE_RATE, rng)
    history = practise(spec, learner, EPISODES, rng)

    # (blocks of episodes, starts)
    curves = {
        name: values.reshape(-1, SMOOTHING, len(starts), RUNS).mean((1, 3))
        for name, values in history._asdict().items()
    }
    mark = curves["returns"][-5:, 0].mean()
    print(f"The mark is the return that random weights end with: {mark:.1f}.")
    for index, name in enumerate(starts):
        print(name)
        for block in 0, 4, 9, 19, -1:
            figures = ", ".join(f"{key} {curve[block, index]:.2f}" for key, curve in curves.items())
            print(f"  by episode {(block % len(curves['lost']) + 1) * SMOOTHING}: {figures}")
        for what, reached in {
            "the mark": curves["returns"][:, index] >= mark,
            f"under {MARKS['lost']:.0%} lost": curves["lost"][:, index] < MARKS["lost"],
            f"{MARKS['centred']:.0%} centred": curves["centred"][:, index] >= MARKS["centred"],
        }.items():
            episodes = reached.argmax() * SMOOTHING if reached.any() else f"over {EPISODES}"
            print(f"  episodes before {what}: {episodes}")


if __name__ == "__main__":
    main()
