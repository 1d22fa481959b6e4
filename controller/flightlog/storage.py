"""The file under a log: always a new one, only appended to, and never filling its disk."""

import os
import time
from pathlib import Path

from ...firmware_bridge.errors import PilotfishError
from ..util.files import PathLike, free_name, sync_folder
from .signature import SUFFIX

RESERVE_BYTES = 100_000_000
RESERVE_SHARE = 0.05
"""Recording stops when it would leave less free than the smaller of these two."""


def default_log_path(profile_name: str) -> Path:
    """A name under ./logs that no file has yet."""
    robot = "".join(c if c.isalnum() else "-" for c in profile_name[:40]).strip("-") or "robot"
    stem = f"{robot}-{time.strftime('%Y%m%d-%H%M%S')}"
    return free_name(Path("logs", stem + SUFFIX))


def check_new_log(path: Path) -> None:
    """Refuse a name at which no new log can be made."""
    if os.path.lexists(path):
        raise PilotfishError(f"{path} exists, and a log is never overwritten. Give a new name.")
    folder = next(folder for folder in path.absolute().parents if os.path.exists(folder))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PilotfishError(
            f"Cannot create the log {path}: {folder} is not a writable folder. "
            "Give --log a name in one."
        )


class LogFile:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        check_new_log(self.path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._folder = self.path.parent.resolve()
            self._file = open(path, "xb")  # noqa: SIM115 (open until `close`)
        except OSError as error:
            raise PilotfishError(
                f"Cannot create the log {path}: {error.strerror}. "
                "Give --log a name in a writable folder."
            ) from error
        self._is_name_durable = False

    def has_room_for(self, n_bytes: int) -> bool:
        free_bytes, total_bytes = disk_space(self._folder)
        return free_bytes - n_bytes >= min(RESERVE_BYTES, RESERVE_SHARE * total_bytes)

    def append(self, data: bytes) -> None:
        """After this, the data outlives a kill."""
        self._file.write(data)
        self._file.flush()

    def sync(self) -> None:
        """After this, it outlives a power cut."""
        os.fsync(self._file.fileno())
        if not self._is_name_durable:
            self._is_name_durable = True
            try:
                sync_folder(self._folder)
            except OSError:
                return  # Some network and FUSE file systems cannot, yet store the log well.

    def close(self) -> None:
        self._file.close()


def disk_space(folder: Path) -> tuple[int, int]:
    """Free and total bytes."""
    if hasattr(os, "statvfs"):  # Spares a run the compression libraries that shutil loads.
        disk = os.statvfs(folder)
        return disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize
    import shutil

    usage = shutil.disk_usage(folder)
    return usage.free, usage.total
