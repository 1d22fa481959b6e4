import json
import shlex
import shutil

import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.policy.store import INDEX_NAME, Store, default_store_folder
from pilotfish.controller.profile import load_profile
from tests.random_policies import random_policy
from tests.support import SAMPLES, pilotfish

A, B, C = (random_policy(seed) for seed in range(3))


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "the vehicle's store")
    store.flash(A, "a.pfp")
    store.flash(B, "b.pfp")
    return store


def damage(store, policy):
    path = store.folder / "policies" / f"{policy.sha256}.pfp"
    path.write_bytes(path.read_bytes()[:-1])


def test_it_keeps_every_policy_and_how_its_last_run_ended(store):
    store.note_run(A.sha256, "cable lost", False)
    store.note_run(C.sha256, "never flashed", True)
    store.note_run(A.sha256, "duration reached", True)
    listing = store.listing()
    newer, older = listing["policies"]
    assert (listing["sha256"], listing["problem"]) == (B.sha256, None)
    assert (newer["name"], newer["active"], newer["last_run"]) == ("b.pfp", True, None)
    assert (older["active"], older["last_run"]["reason"]) == (False, "duration reached")


def test_a_failed_run_switches_nothing(store):
    store.note_run(B.sha256, "cable lost", False)
    assert store.active().data == B.data


def test_a_rollback_never_returns_to_a_policy_that_was_rolled_back_from(store):
    store.roll_back()
    store.flash(C, "c.pfp")
    assert store.roll_back()["sha256"] == A.sha256
    with pytest.raises(PilotfishError, match="no earlier"):
        store.roll_back()
    assert store.roll_back("b.pfp")["sha256"] == B.sha256
    assert store.roll_back(C.sha256[:6].upper())["sha256"] == C.sha256


def test_an_ambiguous_or_unknown_choice_changes_nothing(store):
    store.flash(C, "a.pfp")
    for wanted in ("a.pfp", "", A.sha256[:1], "../a.pfp"):
        with pytest.raises(PilotfishError, match=r"policies in .* match"):
            store.roll_back(wanted)
    assert store.active().data == C.data


def test_a_damaged_policy_is_refused_with_a_line_that_rolls_back(store):
    store.flash(C, "c.pfp")
    damage(store, C)
    damage(store, B)
    with pytest.raises(PilotfishError, match=r"c\.pfp .* is damaged") as refusal:
        store.active()
    assert store.listing()["sha256"] is None
    pilotfish(*shlex.split(str(refusal.value).partition("run: pilotfish ")[2]))
    assert store.active().data == A.data
    store.flash(B, "b.pfp")
    assert store.active().data == B.data


def test_another_valid_policy_under_the_active_name_is_damage(store):
    C.save(store.folder / "policies" / f"{B.sha256}.pfp")
    with pytest.raises(PilotfishError, match="damaged"):
        store.active()


@pytest.mark.parametrize(
    "index", [b"", bytes(99), b"[]", b"[" * 9999, b'{"format":1,"history":["x"],"policies":{}}']
)
def test_a_damaged_index_activates_nothing_and_loses_no_policy(store, index):
    (store.folder / INDEX_NAME).write_bytes(index)
    with pytest.raises(PilotfishError, match="--activate ID"):
        store.active()
    store.roll_back(A.sha256[:8])
    assert store.active().data == A.data
    assert len(store.listing()["policies"]) == 2


def test_a_newer_store_is_refused_and_left_alone(store):
    path = store.folder / INDEX_NAME
    newer = json.dumps(json.loads(path.read_text()) | {"format": 2})
    path.write_text(newer)
    for use in (store.active, store.listing, store.roll_back, lambda: store.flash(C, "c")):
        with pytest.raises(PilotfishError, match="Upgrade pilotfish"):
            use()
    assert path.read_text() == newer


@pytest.mark.parametrize("damaged", [False, True])
def test_a_policy_must_fit_the_robot_or_else_the_policy_it_replaces(store, damaged):
    if damaged:
        damage(store, B)
    wall, before = random_policy(robot="epuck"), store.listing()
    for robot in (None, load_profile("auv")):
        with pytest.raises(PilotfishError, match="follows a wall"):
            store.flash(wall, "wall.pfp", robot)
    assert store.listing() == before
    store.flash(wall, "wall.pfp", load_profile("epuck"))
    with pytest.raises(PilotfishError, match="follows a cable"):
        store.roll_back("a.pfp", load_profile("epuck"))
    assert store.active().data == wall.data


def test_a_name_is_text_and_never_a_path(store, tmp_path):
    store.flash(C, "../../x\n\x1b[2J\udcff récif")
    assert store.listing()["policies"][0]["name"] == "../../x??[2J? récif"
    assert list(tmp_path.iterdir()) == [store.folder]


def test_reading_makes_no_folder():
    store = Store(default_store_folder())
    for use in (store.active, store.roll_back):
        with pytest.raises(PilotfishError, match="holds no policy"):
            use()
    assert store.listing()["policies"] == []
    assert store.folder.name == "default-store" and not store.folder.exists()


def test_the_sample_of_format_1_opens_and_rolls_back():
    store = Store(shutil.copytree(SAMPLES / "store-v1", "store"))
    newer, older = store.listing()["policies"]
    assert store.active().sha256 == newer["sha256"] and newer["last_run"]["ok"]
    store.roll_back()
    assert store.active().sha256 == older["sha256"]
