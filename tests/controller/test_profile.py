import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.profile import BUILT_IN_ROBOTS, ProfileError, load_profile, parse_profile
from pilotfish.controller.profile.template import profile_text
from tests.support import SAMPLES, pilotfish

HEAD = 'task = "cable"\n[link]\nkind = "maestro"\n'


@pytest.mark.parametrize("robot", BUILT_IN_ROBOTS)
def test_init_writes_the_built_in_robot_and_never_over_a_file(robot):
    pilotfish("init", robot, "-o", "mine.toml")
    assert load_profile("mine.toml") == load_profile(robot)
    assert load_profile(robot).control.duration_s == 60
    Path("mine.toml").write_text("precious")
    assert "--force" in pilotfish("init", robot, "-o", "mine.toml", status=1).stderr
    assert Path("mine.toml").read_text() == "precious"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "[control]\ncruse_m_per_s = 1", "control.cruse_m_per_s .* is cruise_m_per_s"),
        (HEAD + "[contol]\nrate_hz = 1", "contol .* is control"),
        ("rate_hz = 5\n" + HEAD, "rate_hz .* is control.rate_hz"),
        (HEAD + '[control]\nrate_hz = "10"', "control.rate_hz is '10', but must be a finite"),
        (HEAD + "[control]\nrate_hz = nan", "finite"),
        (HEAD + "[control]\nrate_hz = true", "finite"),
        (HEAD + "[control]\nrate_hz = -1", "from 1 to 200"),
        (HEAD + "[control]\nrate_hz = 0,3", "line 5.* point in decimals"),
        (HEAD + "[control]\nrate_hz = 5\nRate_Hz = 6", "twice"),
        (HEAD + "[limits]\nmax_command = [1]", "list of 2"),
        (HEAD + "[[thrusters]]\nchannel = 0.5", r"thrusters\[0\].channel .* whole"),
        (HEAD.replace("maestro", "maestrp"), "one of maestro"),
        (HEAD.replace("maestro", "epuck"), "cannot do the task"),
        ("format = 2\nnew_key = 1", "format is 2.*Upgrade"),
        ("", "must give `task`"),
        ("a = " + "[" * 5000, "nests"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(ProfileError, match=f"mine.toml.*{words}"):
        parse_profile(text, "mine.toml")


OF_OTHER_ROBOTS = {"auv": ["ardusub"], "bluerov2": ["link.crc", "link.arming_hold_s"], "epuck": []}


def assert_holds(loaded, stored):
    """Later releases may add keys, but every stored value must still be there."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_holds(loaded[name], value)
    elif isinstance(stored, list):
        for pair in zip(loaded, stored, strict=True):
            assert_holds(*pair)
    else:
        assert loaded == stored


@pytest.mark.parametrize("robot", ["auv", "bluerov2", "epuck"])
def test_profiles_of_version_1_open_whole(robot):
    path = SAMPLES / f"{robot}-v1.toml"
    dropped, written = [], tomllib.loads(path.read_text("utf-8"))
    loaded = load_profile(path, dropped).to_table()
    assert dropped == OF_OTHER_ROBOTS[robot]
    for section, _, name in (dotted.rpartition(".") for dotted in dropped):
        del written.get(section, written)[name]
    assert_holds(loaded, written)


def test_a_profile_as_windows_and_people_save_it():
    text = profile_text(load_profile("epuck")).replace('"right"', '"Right"')
    shouted = re.sub(r"(?m)^\w+", lambda key: key[0].upper(), text)
    Path("a.toml").write_text(shouted, "utf-8-sig", newline="\r\n")
    assert load_profile("a.toml") == load_profile("EPUCK")
    Path("b.toml").write_text(text, "utf-16")
    with pytest.raises(ProfileError, match="UTF-8"):
        load_profile("b.toml")


@given(st.text(max_size=30))
def test_any_name_survives_the_round_trip(name):
    profile = load_profile("auv").replace(name=name + "\x7f")
    assert parse_profile(profile_text(profile), "x") == profile


def test_an_unknown_robot_lists_the_built_in_ones():
    assert "bluerov2" in pilotfish("init", "bluerov", status=1).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('tsak = "wall"\n[link]\nkind = "epuck"', "tsak is not a known key.* is task"),
        ('task = "wall"\n[lnk]\nkind = "epuck"', "lnk is not a known key.* is link"),
        ('task = "wall"\n[link]\nknid = "epuck"', "link.knid is not a known key.* is kind"),
        ('task = 3\n[link]\nkind = "epuck"', "task is 3, but must be text"),
        ('task = "wall"\nlink = "epuck"', "link is 'epuck', but must be a table"),
        ('task = "wall"\n[link]\nkind = true', "link.kind is True, but must be text"),
        ('task = "wall"\nself = 1\n[link]\nkind = "epuck"', "self is not a known key"),
    ],
)
def test_a_mistake_in_the_keys_that_choose_the_parts_is_named(text, cause):
    with pytest.raises(ProfileError, match=cause):
        parse_profile(text, "a.toml")
