"""A strict disk: it watches real file operations, and says what a power cut could leave of them.

It promises only what POSIX does. Bytes are safe once their file is synced. A new name, a rename or
a deletion is safe once its folder is synced. Until then each may or may not have happened, in any
combination, and a write may be partial or have only its length.
"""

import builtins
import errno
import itertools
import os
import stat
from pathlib import Path

FOLDER = object()


class File:
    def __init__(self, data=b""):
        self.synced = self.written = data

    def possible_contents(self):
        whole = self.written
        if whole == self.synced:
            return [whole]
        return [self.synced, whole[: len(whole) // 2], bytes(len(whole)), whole]


class Disk:
    """`full_from` makes every operation that needs room fail, from that one on."""

    def __init__(self, root, monkeypatch, full_from=None):
        self.root = root
        self.operations = []
        self.images = {}
        """Each state that a cut can leave, and the first operation after which it can."""
        self._full_from = full_from
        self._safe = {
            path: FOLDER if path.is_dir() else File(path.read_bytes()) for path in root.rglob("*")
        }
        self._now = dict(self._safe)
        self._unsynced = []
        self._opened = {}
        for owner, name in [(builtins, "open"), *((os, name) for name in self.WATCHED)]:
            watcher, real = getattr(self, f"_{name}"), getattr(owner, name)
            monkeypatch.setattr(owner, name, lambda *a, w=watcher, r=real, **k: w(r, *a, **k))
        self._record("the start")

    WATCHED = ("fsync", "replace", "mkdir", "unlink")

    def possible_images(self):
        for kept in itertools.product((False, True), repeat=len(self._unsynced)):
            names = dict(self._safe)
            for change in itertools.compress(self._unsynced, kept):
                names |= change
            present = {path for path, node in names.items() if node is FOLDER} | {self.root}
            files = {
                path: node.possible_contents()
                for path, node in sorted(names.items())
                if isinstance(node, File) and {*path.parents} - {*self.root.parents} <= present
            }
            for contents in itertools.product(*files.values()):
                paths = (path.relative_to(self.root) for path in files)
                yield tuple(zip(paths, contents, strict=True))

    def _record(self, operation):
        for image in self.possible_images():
            self.images.setdefault(image, operation)

    def _begin(self, operation):
        self.operations.append(operation)
        if self._full_from is not None and len(self.operations) > self._full_from:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _change_names(self, operation, change):
        self._now |= change
        self._unsynced.append(change)
        self._record(operation)

    def _open(self, real, path, mode="r", *more, **settings):
        if "r" in mode or not Path(path).is_relative_to(self.root):
            return real(path, mode, *more, **settings)
        self._begin(f"create {path}")
        opened, node = real(path, mode, buffering=0), self._now.get(Path(path)) or File()
        node.written = b""
        self._opened[os.fstat(opened.fileno()).st_ino] = node
        self._change_names(f"create {path}", {Path(path): node})
        write = opened.write

        def watched_write(data):
            write(data[: len(data) // 2])
            self._begin(f"write {path}")
            write(data[len(data) // 2 :])
            node.written += data
            self._record(f"write {path}")

        opened.write = watched_write
        return opened

    def _fsync(self, _, descriptor):
        self._begin("sync")
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            for change in list(self._unsynced):
                if os.path.samestat(next(iter(change)).parent.stat(), status):
                    self._unsynced.remove(change)
                    self._safe |= change
        else:
            node = self._opened[status.st_ino]
            node.synced = node.written
        self._record(f"sync number {len(self.operations)}")

    def _replace(self, real, source, target):
        self._begin(f"rename to {target}")
        real(source, target)
        source, target = Path(source), Path(target)
        self._change_names(f"rename to {target}", {target: self._now[source], source: None})

    def _mkdir(self, real, path, *more):
        if not os.path.exists(path):
            self._begin(f"mkdir {path}")
        real(path, *more)
        self._change_names(f"mkdir {path}", {Path(path): FOLDER})

    def _unlink(self, real, path):
        real(path)
        self._change_names(f"delete {path}", {Path(path): None})


def restore(image, root):
    for path, data in image:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root
