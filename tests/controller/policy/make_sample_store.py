"""Remakes the sample store: `python -m tests.controller.policy.make_sample_store`."""

import shutil

import numpy as np

from pilotfish.controller import Policy
from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.policy.store import Store
from pilotfish.controller.policy.store_index import FORMAT_VERSION
from pilotfish.controller.profile import load_profile
from tests.support import SAMPLES


def main():
    store = Store(SAMPLES / f"store-v{FORMAT_VERSION}")
    shutil.rmtree(store.folder, ignore_errors=True)
    for gain in (0.5, 1.0):
        layer = Layer(gain * np.eye(2, 6), np.zeros(2), "linear")
        policy = Policy.from_float(PolicySpec(load_profile("auv"), "cable-paper/1"), [layer], {})
        store.flash(policy, f"gain-{gain}.pfp")
    store.note_run(policy.sha256, "duration", True)
    for lock in store.folder.glob(".*.lock"):
        lock.unlink()


if __name__ == "__main__":
    main()
