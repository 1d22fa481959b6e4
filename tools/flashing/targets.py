"""From what follows --to, to a `Flasher`: a serial port, ssh, or a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...controller.policy.store import Store, default_store_folder
from ...controller.profile import Profile
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Port
from ...firmware_bridge.ports.port import open_port
from ...firmware_bridge.transfer.client import NoAnswerError
from .receiver import Receiver
from .sender import Flasher
from .ssh import SshSettings, over_ssh

# Known by name, so that an unplugged port is reported as missing, and never made as a folder.
PORT_NAME = re.compile(r"(?i)[a-z0-9]+://|(socket|tcp|udp)[a-z]*:|com\d+:?$|\\\\\.\\|/dev/(?!shm/)")
LISTENING_PORT = re.compile(r"(?i)\s*(udp[a-z]*|tcpin):")
# A port without its /dev/, or a host without its ssh://. As a new folder, it would seem to work.
MISTYPED = re.compile(
    r"(tty[A-Z]|cu\.|rfcomm\d|[^/\\]+@|[^/\\]{2,}:).*|\d+(\.\d+){3}|[^/\\]+\.local"
)
WHERE_POLICIES_BELONG = (
    "An e-puck, a Maestro, the reference board and an ArduSub autopilot hold no policy: it belongs "
    "on the computer that drives them. If that is this one, use `pilotfish run ROBOT --policy "
    "POLICY --port PORT`, or flash to the folder {store}."
)


def is_ssh(target: str) -> bool:
    return target.lower().startswith("ssh://")


@contextmanager
def reach(
    target: str, baud: int, wait_s: float, ssh: SshSettings, robot: Profile | None = None
) -> Iterator[Flasher]:
    """`robot` is for a folder: any other store has a `receive` that knows its own."""
    if is_ssh(target):
        with over_ssh(target, ssh) as sender:
            yield sender
    elif not os.path.isdir(target) and (PORT_NAME.match(target) or _is_device(target)):
        with closing(open_stream(target, baud)) as port:
            try:
                sender = Flasher.on_port(port, wait_s)
            except NoAnswerError:
                raise PilotfishError(
                    f"No `pilotfish receive` answers on {target}. Nothing but a harmless greeting "
                    f"was sent.\n{WHERE_POLICIES_BELONG.format(store=default_store_folder())}\n"
                    "If the port leads to the vehicle's computer, turn off any login console on it "
                    "and start `pilotfish receive --port PORT` there. Check the wiring, and that "
                    f"both ends use {baud} baud. While it boots, use --wait 120."
                ) from None
            yield sender
    else:
        receiver = Receiver(_store_in(target), robot)
        yield Flasher(lambda request, _: receiver.answer(request))


def open_stream(url: str, baud: int) -> Port:
    """The protocol has no login, so neither side may listen on the network."""
    if LISTENING_PORT.match(url):
        raise PilotfishError(
            f"{url} would open a network port, which flashing never does. Over a network, flash "
            f"to ssh://HOST. {WHERE_POLICIES_BELONG.format(store=default_store_folder())}"
        )
    return open_port(url, baud)


def _is_device(target: str) -> bool:
    return os.path.exists(target) and Path(target).is_char_device()


def _store_in(target: str) -> Store:
    store = Store(target)
    if os.path.isdir(store.folder) and target:
        return store
    if os.path.lexists(store.folder) or MISTYPED.fullmatch(target):
        raise PilotfishError(
            f"{target!r} is neither a port, an ssh address nor a folder. Give a port's whole name "
            "(/dev/ttyUSB0, COM3), ssh://[user@]host/folder, or a folder (./NAME for a new one)."
        )
    is_default = store.folder == default_store_folder().absolute()
    if not (is_default or os.path.isdir(store.folder.parent)):
        raise PilotfishError(
            f"Neither {store.folder} nor the folder above it exists. Check the path and that the "
            "card is mounted, or make the folder first."
        )
    return store
