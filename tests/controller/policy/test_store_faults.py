"""Power cuts, full disks and simultaneous flashes leave the old policy or the new one."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import filelock
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.policy import store as store_module
from pilotfish.controller.policy.store import Store
from tests.controller.policy.power_cuts import Disk, restore
from tests.random_policies import random_policy

A, B, C = (random_policy(seed) for seed in range(3))
# What the store holds first, the change, and the policy that is active after it.
CHANGES = {
    "first flash": ([], lambda store: store.flash(A, "a"), A),
    "flash": ([A, B], lambda store: store.flash(C, "c"), C),
    "flash of the active policy": ([A, B], lambda store: store.flash(B, "b"), B),
    "rollback": ([A, B], lambda store: store.roll_back(), A),
    "note on a run": ([A], lambda store: store.note_run(A.sha256, "done", True), A),
}


def filled(root, policies):
    root.mkdir()
    store = Store(root / "store")
    for policy in policies:
        store.flash(policy, "earlier")
    return store


def active_in(root):
    return Store(root / "store").listing()["sha256"]


def watch(tmp_path, name):
    held, change, _ = CHANGES[name]
    store = filled(tmp_path / "disk", held)
    with pytest.MonkeyPatch.context() as patch:
        disk = Disk(tmp_path / "disk", patch)
        change(store)
    return disk


@pytest.mark.parametrize("name", CHANGES)
def test_a_power_cut_anywhere_leaves_the_old_or_the_new_policy(tmp_path, name):
    held, _, new = CHANGES[name]
    disk = watch(tmp_path, name)
    found = set()
    for number, (image, operation) in enumerate(disk.images.items()):
        store = Store(restore(image, tmp_path / str(number)) / "store")
        listing = store.listing()
        found.add(listing["sha256"])
        assert found <= {held[-1].sha256 if held else None, new.sha256}, f"cut after {operation}"
        sound = {stored["sha256"] for stored in listing["policies"] if not stored["damaged"]}
        assert sound >= {policy.sha256 for policy in held}, f"cut after {operation}"
        store.flash(C, "after the cut")
        assert store.active().data == C.data
        assert name == "note on a run" or not list(store.folder.rglob("*.tmp"))
    assert len(disk.images) >= 6
    assert found == {held[-1].sha256 if held else None, new.sha256}
    # Once it has returned, no cut can take it back.
    [final] = set(disk.possible_images())
    assert active_in(restore(final, tmp_path / "final")) == new.sha256


def test_the_strict_disk_catches_a_store_that_does_not_sync(tmp_path):
    store = filled(tmp_path / "disk", [A])
    with pytest.MonkeyPatch.context() as patch:
        disk = Disk(tmp_path / "disk", patch)
        patch.setattr(os, "fsync", lambda descriptor: None)
        store.flash(B, "b")
    roots = (restore(image, tmp_path / str(n)) for n, image in enumerate(disk.images))
    assert None in map(active_in, roots)


@pytest.mark.parametrize("name", ["first flash", "flash", "rollback"])
def test_a_disk_that_fills_at_any_step(tmp_path, name):
    held, change, new = CHANGES[name]
    for step in range(len(watch(tmp_path, name).operations)):
        root = tmp_path / str(step)
        store = filled(root, held)
        with pytest.MonkeyPatch.context() as patch:
            Disk(root, patch, full_from=step)
            with pytest.raises(PilotfishError, match="No space left"):
                change(store)
        assert active_in(root) in (held[-1].sha256 if held else None, new.sha256)
        assert not list(root.rglob("*.tmp"))


def test_a_note_on_a_run_never_raises(tmp_path):
    store = filled(tmp_path / "disk", [A])
    with pytest.MonkeyPatch.context() as patch:
        disk = Disk(tmp_path / "disk", patch, full_from=0)
        store.note_run(A.sha256, "done", True)
    assert disk.operations
    shutil.rmtree(store.folder)
    store.note_run(A.sha256, "done", True)
    assert not store.folder.exists()


def test_a_card_that_stores_other_bytes_leaves_the_old_policy(tmp_path, monkeypatch):
    store = filled(tmp_path / "disk", [A])
    write = store_module.write_atomically
    monkeypatch.setattr(store_module, "write_atomically", lambda path, data: write(path, data[1:]))
    with pytest.raises(PilotfishError, match="does not read back"):
        store.flash(B, "b")
    assert store.active().data == A.data


def test_flashes_at_once_are_all_kept_and_a_reader_always_finds_one(tmp_path):
    store = filled(tmp_path / "disk", [A])
    policies = [random_policy(seed) for seed in range(10, 16)]
    start = threading.Barrier(len(policies))

    def flash(policy):
        start.wait()
        return Store(store.folder).flash(policy, "racing")

    with ThreadPoolExecutor(len(policies)) as pool:
        flashes = [pool.submit(flash, policy) for policy in policies]
        for racing in flashes:
            while not racing.done():
                assert store.active().data in [policy.data for policy in (A, *policies)]
                with suppress(TimeoutError):
                    racing.result(0.002)
    assert all(racing.result()["active"] for racing in flashes)
    visited = [store.active().sha256, *(store.roll_back()["sha256"] for _ in policies)]
    assert sorted(visited) == sorted(policy.sha256 for policy in (A, *policies))


def test_a_stuck_flash_holds_up_neither_a_run_nor_its_note(tmp_path, monkeypatch):
    store = filled(tmp_path / "disk", [A])
    monkeypatch.setattr(store_module, "LOCK_WAIT_S", 0.01)
    with filelock.FileLock(store.folder / ".pilotfish-store.lock"):
        with pytest.raises(PilotfishError, match="Another flash"):
            store.flash(B, "b")
        store.note_run(store.active().sha256, "done", True)
    assert store.listing()["policies"][0]["last_run"]["reason"] == "done"
