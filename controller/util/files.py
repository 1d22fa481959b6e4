"""Reading and writing users' files without losing any."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from ...firmware_bridge.errors import PilotfishError
from ..flightlog.signature import is_log

PathLike = str | os.PathLike[str]


def read_limited(path: PathLike, max_bytes: int, kind: str) -> bytes:
    """The whole file, unless it is larger than any `kind` ("policy file", say) can be."""
    try:
        with open(path, "rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise PilotfishError(
            f"Cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    if len(data) > max_bytes:
        raise PilotfishError(
            f"{path} is larger than {max_bytes:,} bytes, the limit for a {kind}. "
            "Check that it is the right file."
        )
    return data


def write_atomically(path: PathLike, data: bytes) -> None:
    """After a crash or a power cut, the file holds either its old content or all of `data`."""
    with staging(path) as staged, open(staged, "xb") as file:
        file.write(data)


@contextmanager
def staging(path: PathLike, suffix: str = ".tmp") -> Iterator[Path]:
    """A name to write to, which then replaces `path` whole or not at all."""
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".{target.name}.{os.urandom(4).hex()}{suffix}")
    try:
        if target.exists() and not target.is_file():
            raise PilotfishError(f"{path} is a folder or a device. Give the name of a file.")
        _spare_logs(path)
        try:
            yield staged
            with open(staged, "r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                staged.chmod(target.stat().st_mode)
            os.replace(staged, target)
        finally:
            staged.unlink(missing_ok=True)
        sync_folder(target.parent)
    except OSError as error:
        raise PilotfishError(
            f"Cannot write {path}: {error.strerror}. "
            "Check that its folder exists, is writable and has room."
        ) from error


def check_writable(path: PathLike) -> None:
    """Fail before long work, rather than when its result is saved."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise PilotfishError(f"Cannot write {path}. Give a file name in a writable folder.")
    _spare_logs(path)


def _spare_logs(path: PathLike) -> None:
    if is_log(path):
        raise PilotfishError(f"{path} is a log, and a log is never overwritten. Give another name.")


def sync_folder(folder: PathLike) -> None:
    """Make a rename durable. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def free_name(wanted: Path) -> Path:
    """That name or, if it is taken, the first of NAME-2, NAME-3 and so on that is not."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(path for path in chain([wanted], numbered) if not os.path.lexists(path))
