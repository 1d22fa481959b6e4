import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.modes.keyboard import MANUAL_SHARE, Keyboard
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate

CONTROL_AND_UP_ARROW = "\x1b[1;5A"


def test_keys_move_a_vehicle_on_four_axes_and_without_one_nothing_pushes():
    profile = load_profile("auv6").replace(safety={"countdown_s": 0.2})
    held = ["", "l", "j", "i", "k", CONTROL_AND_UP_ARROW, "z", ""]
    keys = iter([key for key in held for _ in range(5)] + ["x"])
    keyboard, sent = Keyboard(keys.__next__, profile), []

    class Notebook:
        def record(self, tick, reading):
            if tick.phase == "driving":
                sent.append(tick.sent)

        def close(self, ending):
            pass

    rig = Rig(emulate(profile, 0, 10, is_exact=True))
    assert rig.run(Pilot(Policy.idle(profile)), 10, [Notebook()], keyboard).reason == "finished"
    surge, _, sway, heave = axes = MANUAL_SHARE * np.eye(4)
    still = 0 * axes[0]
    assert np.allclose(sent[4::5], [still, sway, -sway, -heave, heave, surge, still, still])
    assert "I rises" in keyboard.help


def test_a_body_without_those_axes_has_no_keys_for_them():
    keyboard = Keyboard(lambda: "k", load_profile("bluerov2").basic())
    assert {keyboard.command(None, (0, 0), None, tick / 10) for tick in range(3)} == {(0, 0)}
    assert "rises" not in keyboard.help
