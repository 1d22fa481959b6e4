from pathlib import Path

import pytest

from pilotfish.calibration.profile_writer import write_changes
from pilotfish.controller.profile import ProfileError, load_profile

HEAD = 'task = "cable"  # ours\nlink = {kind = "maestro"}\n'
CHANGES = {"vehicle": {"surge_mass_kg": 91.5, "surge_drag": [20.0, 50.0]}}


def test_only_the_values_change():
    before = (
        f"# Nemo\n{HEAD}\n[Vehicle]  # weighed\n# in air\nSurge-Mass-kg = 80  # a guess\n"
        "surge_drag = [\n  15,  # towed\n  41,\n]\n\n# lens\n[camera]\ntilt_deg = 45\n"
    )
    Path("r.toml").write_bytes(before.replace("\n", "\r\n").encode())
    changes = write_changes("r.toml", CHANGES)
    assert changes == [
        ("vehicle.surge_mass_kg", 80, 91.5),
        ("vehicle.surge_drag", [15, 41], [20, 50]),
    ]
    after = before.replace("= 80", "= 91.5")
    after = after.replace("  15,  # towed\n  41,", "    # towed\n    20.0, 50.0,")
    assert Path("r.toml").read_bytes() == after.replace("\n", "\r\n").encode()
    assert write_changes("r.toml", CHANGES) == []


@pytest.mark.parametrize(
    "layout",
    [
        "",
        "vehicle = {max_surge_n = 99}",
        "vehicle.max_surge_n = 99\nname = 'x'\nvehicle.surge_mass_kg = 3\n",
        "[vehicle]\nmax_surge_n = 99\n[[thrusters]]\nchannel = 3\nstarboard_m = -0.2\n"
        "[[thrusters]]\nchannel = 4\nstarboard_m = 0.2",
    ],
)
def test_any_layout_of_toml_takes_the_values(layout):
    Path("r.toml").write_text(HEAD + layout)
    before = load_profile("r.toml")
    write_changes("r.toml", CHANGES)
    assert load_profile("r.toml") == before.replace(**CHANGES) != before
    assert "# ours" in Path("r.toml").read_text()


def test_a_value_that_no_profile_can_hold_leaves_the_file_alone():
    Path("r.toml").write_text(HEAD)
    with pytest.raises(ProfileError, match="surge_mass_kg"):
        write_changes("r.toml", {"vehicle": {"surge_mass_kg": -1.0}})
    assert Path("r.toml").read_text() == HEAD
