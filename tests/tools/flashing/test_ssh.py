"""Against a real sshd on loopback, with keys and settings of its own."""

import getpass
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from pilotfish.controller.policy.store import Store
from pilotfish.tools.flashing.ssh import SshSettings, ssh_command
from tests.random_policies import random_policy
from tests.support import PILOTFISH, pilotfish, require_program

A, B = random_policy(0), random_policy(1, hidden=(200, 200))


@pytest.fixture
def address(tmp_path, monkeypatch):
    """ssh://user@127.0.0.1:port. The ssh and the pilotfish that it finds are set up here."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    sshd, ssh = require_program("sshd"), require_program("ssh")
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("known_hosts").write_text(f"[127.0.0.1]:{port} {Path('host_key.pub').read_text()}")
    Path("ssh_config").write_text(
        f"IdentityFile {tmp_path}/user_key\nUserKnownHostsFile {tmp_path}/known_hosts\n"
        "IdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\nKexAlgorithms curve25519-sha256\n"
    )
    Path("sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {tmp_path}/user_key.pub\nStrictModes no\nUsePAM no\n"
        f"AuthenticationMethods publickey\nSetEnv HOME={tmp_path} PATH=/usr/bin:/bin\n"
    )
    programs = tmp_path / ".local" / "bin"
    programs.mkdir(parents=True)
    for name, line in {
        "ssh": f"exec {ssh} -F {tmp_path}/ssh_config",
        "pilotfish": f"echo Welcome aboard; exec {shlex.join(PILOTFISH)}",
    }.items():
        (programs / name).write_text(f'#!/bin/sh\n{line} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # As root it insists on this empty folder.
    command = [sshd, "-D", "-e", "-f", tmp_path / "sshd_config"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "listening" in server.stderr.readline()
            A.save("a.pfp")
            yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}"
        finally:
            server.terminate()


def test_flash_and_roll_back(address, tmp_path):
    B.save("b.pfp")
    name = "it's $HOME; `pwd`? #1"
    store = Store(name)
    store.flash(A, "a.pfp")
    assert B.sha256 in pilotfish("flash", "b.pfp", "--to", f"{address}{store.folder}").stdout
    assert store.active().data == B.data
    pilotfish("flash", "--rollback", "--to", f"{address}/~/{name}")
    assert store.active().data == A.data
    pilotfish("flash", "a.pfp", "--to", address)
    assert Store(tmp_path / ".pilotfish" / "store").active().data == A.data


def test_failures_are_named(address):
    def failure(*options):
        return pilotfish("flash", "a.pfp", "--to", address, *options, status=1).stderr

    assert "does not find pilotfish" in failure("--receiver", "./elsewhere/pilotfish receive")
    assert "could not reach" in failure("-o", "PubkeyAuthentication=no")


@pytest.mark.parametrize(
    "url, expected",
    [
        ("ssh://MyRov", ["--", "MyRov", "r"]),
        ("ssh://pi@[::1]:22/a%20b", ["-p", "22", "-l", "pi", "--", "::1", "r --store '/a b'"]),
        ("SSH://rov@rov/", ["-l", "rov", "--", "rov", "r"]),
    ],
)
def test_addresses(url, expected):
    assert ssh_command(url, SshSettings(receiver="r"))[4:] == expected
