"""Reaching `receive` through the user's own ssh, with their keys, known hosts and settings."""

import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ...firmware_bridge.errors import PilotfishError, PortError
from ...firmware_bridge.ports.pipes import PipePort
from ...firmware_bridge.transfer.client import Client, NoAnswerError
from .sender import Flasher

# A command under ssh gets no login shell, and so lacks the folder that pip and pipx install to.
DEFAULT_RECEIVER = 'env PATH="$PATH:$HOME/.local/bin" pilotfish receive'
LOGIN_WAIT_S = 120.0
"""Long enough to type a password."""
EXIT_WAIT_S = 2.0
WINDOW = 256
SSH_FAILED, NOT_FOUND = 255, 127


class SshSettings(NamedTuple):
    options: Sequence[str] = ()
    """Each is passed to ssh after -o."""
    receiver: str | None = None
    """The vehicle's shell command that starts `receive`."""


def ssh_command(url: str, settings: SshSettings) -> list[str]:
    try:
        parts = urlsplit(url, allow_fragments=False)
        port, host, user = parts.port, parts.hostname, unquote(parts.username or "")
        if not host or host.startswith("-") or user.startswith("-"):
            raise ValueError("it names no host")
        if parts.password is not None:
            raise ValueError("it holds a password, which ssh asks for itself")
    except ValueError as error:
        raise PilotfishError(
            f"The ssh address cannot be used: {error}. Write ssh://[user@]host[:port]/folder, "
            "or ssh://host/~/folder for one under the home folder."
        ) from None
    # Not urlsplit's own parts: a folder's name may hold "?", and an alias's case matters to ssh.
    folder = unquote(url.partition(parts.netloc + "/")[2])
    start = parts.netloc.lower().rindex(host, 0, parts.netloc.rfind(":") if port else None)
    host = parts.netloc[start : start + len(host)]
    remote = settings.receiver or DEFAULT_RECEIVER
    if folder:
        remote += " --store " + shlex.quote(folder if folder.startswith("~") else f"/{folder}")
    # ssh keeps the first value that it is given, so the user's come before ours.
    options = [*settings.options, "ConnectTimeout=15", "ServerAliveInterval=10"]
    return [
        *("ssh", "-T"),
        *(f"-o{option}" for option in options),
        *(["-p", str(port)] if port else []),
        *(["-l", user] if user else []),
        *("--", host, remote),
    ]


@contextmanager
def over_ssh(url: str, settings: SshSettings) -> Iterator[Flasher]:
    command = ssh_command(url, settings)
    try:
        ssh = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    except OSError as error:
        raise PilotfishError(
            f"Cannot start ssh: {error.strerror}. Install the OpenSSH client."
        ) from None
    with ssh:
        assert ssh.stdin and ssh.stdout
        try:
            try:
                port = PipePort(ssh.stdout.fileno(), ssh.stdin.fileno())
                yield Flasher(Client(port, LOGIN_WAIT_S, WINDOW).call)
            finally:
                ssh.stdin.close()
                try:
                    ssh.wait(EXIT_WAIT_S)
                except subprocess.TimeoutExpired:
                    ssh.kill()
        except (PortError, NoAnswerError):
            raise PilotfishError(_why_it_ended(command[-2], ssh.returncode)) from None


def _why_it_ended(host: str, status: int | None) -> str:
    if status == SSH_FAILED:
        return (
            f"ssh could not reach {host}, or lost it; its own message is above. Check that plain "
            "ssh logs in with the same user and port, then try again."
        )
    if status == NOT_FOUND:
        return (
            f"{host} does not find pilotfish. Install it there. If it is in a virtual environment, "
            "say where: --receiver '~/venv/bin/pilotfish receive'."
        )
    return (
        f"`pilotfish receive` on {host} ended or did not answer; any message of its own is above. "
        "Check --receiver, and that pilotfish runs there."
    )
