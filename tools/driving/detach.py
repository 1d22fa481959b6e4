"""A one-shot run that outlives its terminal, since Wi-Fi dies as the vehicle submerges."""

import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ...firmware_bridge.errors import PilotfishError

CHECKS_PASSED = "Checks passed."
"""What a run says once its bring-up is over."""
POLL_S = 0.1


def start_detached(argv: Sequence[str], output: Path, relay: Callable[[str], None]) -> int:
    """Start `argv`, relay its output until its checks pass, and return its process id.

    So a failed check reaches the user while they can still act on it.
    """
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with open(output, "xb") as file:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
    except OSError as error:
        raise PilotfishError(
            f"Cannot write {output}: {error.strerror}. Give --log a name in a writable folder."
        ) from None
    said = ""
    try:
        with open(output, errors="replace") as file:
            while CHECKS_PASSED not in said:
                exited = process.poll() is not None
                relay(news := file.read())
                said += news
                if exited and CHECKS_PASSED not in said:
                    raise PilotfishError("The detached run did not start, and nothing is running.")
                time.sleep(POLL_S)
    except BaseException:
        process.terminate()  # A user who gives up waiting expects no run to follow.
        raise
    return process.pid
