"""The vehicle's folder of policies: every one flashed to it, with one active.

A policy's file is named by its hash, and is complete on the disk before the index names it. One
rename of the index then makes the switch. So a power cut leaves the old policy or the new one, and
readers need no lock.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from ...firmware_bridge.errors import PilotfishError
from ..profile import Profile
from ..util.files import PathLike, read_limited, sync_folder, write_atomically
from ..util.printable import command_line, one_line
from .file import MAX_POLICY_BYTES
from .policy import Policy
from .store_index import SHA256, Entry, Index, decode_index

INDEX_NAME = "pilotfish-store.json"
MAX_INDEX_BYTES = 16 * 1024 * 1024
MAX_RUN_NOTE_BYTES = 16 * 1024
LOCK_WAIT_S = 10.0
ID_LENGTH = 12
"""How much of a hash people are shown."""
MIN_ID_LENGTH = 4


class LastRun(TypedDict):
    ended_at: str
    reason: str
    ok: bool


class StoredPolicy(TypedDict):
    sha256: str
    name: str
    robot: str
    task: str
    flashed_at: str
    active: bool
    damaged: bool
    last_run: LastRun | None


class Listing(TypedDict):
    folder: str
    sha256: str | None
    """Of the policy that `run` would drive with; None if it would refuse."""
    problem: str | None
    """Why it would refuse."""
    policies: list[StoredPolicy]
    """The latest flashed first."""


def default_store_folder() -> Path:
    return Path(os.environ.get("PILOTFISH_STORE") or "~/.pilotfish/store").expanduser()


class Store:
    def __init__(self, folder: PathLike) -> None:
        """Touches nothing: the first flash makes the folder."""
        self.folder = Path(os.path.abspath(os.path.expanduser(folder)))
        self._index_path = self.folder / INDEX_NAME
        self._policies_folder = self.folder / "policies"

    def active(self) -> Policy:
        """The policy to drive with, whole in memory, so that no later flash can change it."""
        return self._active(self._read_index())

    def listing(self) -> Listing:
        index = self._read_index()
        sha256 = problem = None
        try:
            sha256 = self._active(index).sha256
        except PilotfishError as error:
            problem = str(error)
        policies = [self._describe(index, stored) for stored in reversed(index.policies)]
        return Listing(folder=str(self.folder), sha256=sha256, problem=problem, policies=policies)

    def flash(self, policy: Policy, name: str, robot: Profile | None = None) -> StoredPolicy:
        """Keep `policy` and make it active, if it fits `robot`, or else the policy it replaces."""
        sha256, profile = policy.sha256, policy.spec.profile
        policy.require_fit(robot)
        with self._changing() as index:
            if robot is None:
                self._check_fits_predecessor(policy, index)
            write_atomically(self._path(sha256), policy.data)
            _drop_cache(self._path(sha256))
            if self._read_back(sha256) is None:
                raise PilotfishError(
                    f"{self._path(sha256)} does not read back as it was written, so the active "
                    "policy is unchanged. The disk or card is failing: replace it."
                )
            index.policies.pop(sha256, None)
            index.policies[sha256] = Entry(
                one_line(name), one_line(profile.name), profile.task, _now()
            )
            return self._commit(index, [*(old for old in index.history if old != sha256), sha256])

    def roll_back(self, wanted: str | None = None, robot: Profile | None = None) -> StoredPolicy:
        """Go back to the last sound policy active before this one, or to an id or a name."""
        if not self._read_index().policies:
            raise self._empty()
        with self._changing() as index:
            sha256 = self._previous(index) if wanted is None else self._find(index, wanted)
            self._load(index, sha256).require_fit(robot)
            history = index.history
            kept = history[: history.index(sha256)] if sha256 in history else history
            return self._commit(index, [*kept, sha256])

    def note_run(self, sha256: str, reason: str, ok: bool) -> None:
        """Record how a stored policy's run ended. Takes no lock, and a failure is no error."""
        note = LastRun(ended_at=_now(), reason=one_line(reason), ok=bool(ok))
        with suppress(PilotfishError, OSError):
            if SHA256.fullmatch(sha256) and self._path(sha256).exists():
                write_atomically(self._path(sha256, ".run.json"), json.dumps(note).encode())

    def _path(self, sha256: str, suffix: str = ".pfp") -> Path:
        return self._policies_folder / f"{sha256}{suffix}"

    def _read_index(self) -> Index:
        """Without a sound index, the policies are those whose files are there, and none active."""
        try:
            if self._index_path.exists():
                data = read_limited(self._index_path, MAX_INDEX_BYTES, "store index")
                if index := decode_index(data, str(self.folder)):
                    return index
            files = sorted(self._policies_folder.glob("*.pfp"), key=os.path.getmtime)
        except OSError as error:
            raise PilotfishError(
                f"Cannot read the store {self.folder}: {error.strerror}. Check its permissions."
            ) from error
        return Index({file.stem: Entry() for file in files if SHA256.fullmatch(file.stem)}, [])

    def _active(self, index: Index) -> Policy:
        if not index.policies:
            raise self._empty()
        if not index.history:
            raise PilotfishError(
                f"The index of the store {self.folder} is missing or damaged, so no policy is "
                f"active. Flash one, or choose from `{self._flash_line('--list')}` with: "
                f"{self._flash_line('--activate ID')}"
            )
        try:
            return self._load(index, index.history[-1])
        except PilotfishError as error:
            raise PilotfishError(
                f"{error} To go back to the policy before it, run: {self._flash_line('--rollback')}"
            ) from None

    def _load(self, index: Index, sha256: str) -> Policy:
        source = f"{index.policies[sha256].name} ({sha256[:ID_LENGTH]})"
        data = self._read_back(sha256)
        if data is None:
            raise PilotfishError(
                f"The policy {source} in {self.folder} is damaged: its file is unreadable, or not "
                "the one that was flashed. Flash it again."
            )
        return Policy(data, source)

    def _read_back(self, sha256: str) -> bytes | None:
        """The stored file, if it still has the hash that it is named by."""
        try:
            data = read_limited(self._path(sha256), MAX_POLICY_BYTES, "policy file")
        except PilotfishError:
            return None
        return data if hashlib.sha256(data).hexdigest() == sha256 else None

    def _first_sound(self, index: Index, candidates: list[str]) -> Policy | None:
        for sha256 in candidates:
            with suppress(PilotfishError):
                return self._load(index, sha256)
        return None

    def _check_fits_predecessor(self, policy: Policy, index: Index) -> None:
        replaced = self._first_sound(index, [*index.policies, *index.history][::-1])
        if replaced is not None:
            try:
                policy.spec_for(replaced.spec.profile)
            except PilotfishError as error:
                raise PilotfishError(
                    f"{error} The robot was taken from {replaced.source}, the policy it would "
                    "replace. If the store serves another robot now, give that to `receive` with "
                    "--robot (for a folder, to `flash`)."
                ) from None

    def _previous(self, index: Index) -> str:
        previous = self._first_sound(index, index.history[-2::-1])
        if previous is None:
            raise PilotfishError(
                f"The store {self.folder} has no earlier, undamaged policy to roll back to. "
                "Flash one, or choose from --list with --activate ID."
            )
        return previous.sha256

    def _find(self, index: Index, wanted: str) -> str:
        matches = [
            sha256
            for sha256, entry in index.policies.items()
            if entry.name == wanted
            or (len(wanted) >= MIN_ID_LENGTH and sha256.startswith(wanted.lower()))
        ]
        if len(matches) != 1:
            raise PilotfishError(
                f"{len(matches) or 'No'} policies in {self.folder} match {one_line(wanted)!r}. "
                f"Give at least {MIN_ID_LENGTH} characters of an id from --list."
            )
        return matches[0]

    @contextmanager
    def _changing(self) -> Iterator[Index]:
        """One change at a time. The system frees the lock however its holder ends."""
        import filelock  # Slow to import, and `run` never needs it.

        try:
            _make_folder(self._policies_folder)
            with filelock.FileLock(self.folder / ".pilotfish-store.lock", timeout=LOCK_WAIT_S):
                index = self._read_index()
                for staged in (f".{INDEX_NAME}.*.tmp", f"policies/.{'?' * 64}.pfp.*.tmp"):
                    for left_by_power_cut in self.folder.glob(staged):
                        left_by_power_cut.unlink()
                yield index
        except filelock.Timeout:
            raise PilotfishError(
                f"Another flash has held the store {self.folder} for {LOCK_WAIT_S:g} s. "
                "Let it finish, then try again."
            ) from None
        except OSError as error:
            raise PilotfishError(
                f"Cannot change the store {self.folder}: {error.strerror}. "
                "Check that it is a folder, is writable and has room."
            ) from error

    def _commit(self, index: Index, history: list[str]) -> StoredPolicy:
        """Switch, then describe the active policy from what the disk holds."""
        write_atomically(self._index_path, index._replace(history=history).encode())
        return self._describe(self._read_index(), history[-1])

    def _describe(self, index: Index, sha256: str) -> StoredPolicy:
        entry = index.policies[sha256]
        return StoredPolicy(
            sha256=sha256,
            name=entry.name,
            robot=entry.robot,
            task=entry.task,
            flashed_at=entry.flashed_at,
            active=index.history[-1:] == [sha256],
            damaged=self._read_back(sha256) is None,
            last_run=self._last_run(sha256),
        )

    def _last_run(self, sha256: str) -> LastRun | None:
        try:
            path = self._path(sha256, ".run.json")
            note = json.loads(read_limited(path, MAX_RUN_NOTE_BYTES, "note on a run"))
            ended_at, reason = one_line(note["ended_at"]), one_line(note["reason"])
            return LastRun(ended_at=ended_at, reason=reason, ok=note["ok"] is True)
        except (PilotfishError, ValueError, TypeError, LookupError, RecursionError):
            return None

    def _empty(self) -> PilotfishError:
        return PilotfishError(
            f"The store {self.folder} holds no policy. Put one there with: "
            f"{self._flash_line('POLICY')}"
        )

    def _flash_line(self, request: str) -> str:
        return command_line("flash", *request.split(), "--to", self.folder)


def _make_folder(folder: Path) -> None:
    """Durably, or a power cut could keep an index and lose the folder it points into."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(exist_ok=True)
        sync_folder(missing.parent)


def _drop_cache(path: Path) -> None:
    """Make the next read come from the disk, where the system allows it."""
    if hasattr(os, "posix_fadvise"):
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
