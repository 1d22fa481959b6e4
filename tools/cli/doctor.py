import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import click

from ...controller.interfaces import Feed, LinkOptions
from ...controller.pilot import Pilot
from ...controller.policy.fit import remarks
from ...controller.policy.policy import Policy
from ...controller.policy.store import Store, default_store_folder
from ...controller.profile import Profile, load_profile
from ...controller.runtime.connection import Connection
from ...controller.runtime.realtime import realtime
from ...controller.runtime.signals import quit_requests
from ...controller.runtime.verdict import UNCONFIRMED_STOP
from ...firmware_bridge.clock import RealClock
from ...firmware_bridge.errors import LinkError, PilotfishError
from ...firmware_bridge.ports.port import list_ports, open_port
from ..driving import checkup
from ..driving.checkup import Finding
from .options import PATH, insist_option, json_option, print_json, tell


@click.command()
@click.argument("robot", required=False)
@click.option("--port", metavar="PORT", help="A device or URL. Without it, ports are listed.")
@click.option("--camera", metavar="SOURCE", help="A camera's index, device or stream URL.")
@click.option("--policy", "policy_path", type=PATH, help="The policy. [default: the store's]")
@click.option("--store", type=PATH, metavar="DIR", help="Check this store's active policy.")
@click.option("--pulse", is_flag=True, help="Turn each motor gently, to check wiring and signs.")
@click.option("--arm", is_flag=True, help="ArduSub: arm, so that --pulse can move it.")
@insist_option
@json_option
def command(
    robot: str | None,
    port: str | None,
    camera: str | None,
    policy_path: Path | None,
    store: Path | None,
    pulse: bool,
    arm: bool,
    insist: bool,
    as_json: bool,
) -> None:
    """Check that ROBOT is ready to run, and name the stage that is not.

    Nothing moves without --pulse. For that, lift an e-puck off the table, or secure a vehicle
    in the water with hands clear of its thrusters.
    """
    if port and not robot:
        raise click.UsageError("Name the ROBOT at that port, so that it gets its own protocol.")
    if (pulse and not port) or (arm and not pulse):
        raise click.UsageError("--pulse needs --port, and --arm is only for --pulse.")
    findings: list[Finding] = []

    def check(stage: str, examine: Callable[[], Iterator[Finding]]) -> None:
        try:
            for finding in examine():
                report(finding)
        except PilotfishError as error:
            stage = error.stage if isinstance(error, LinkError) else stage
            report(Finding(stage, "failed", str(error)))

    def report(finding: Finding) -> None:
        findings.append(finding)
        if not as_json:
            click.echo(f"{finding.verdict:8}{finding.stage:10}{finding.detail}")

    dropped: list[str] = []
    profile = load_profile(robot, dropped) if robot else None
    check("ports", _ports)
    with realtime() as in_force:
        report(Finding("timing", "note", in_force))
    if profile is not None:
        pilot, finding = _pilot(profile, policy_path, store, insist)
        report(finding)
        for remark in remarks(profile, pilot.profile, dropped):
            report(Finding("settings", "note", remark))
        opened: list[Feed] = []
        with ExitStack() as stack:
            if pilot.task.sensors[0].gives_frames:
                check("camera", lambda: _camera(pilot, camera, stack, opened))
            check("link", lambda: _robot(pilot, port, next(iter(opened), None), pulse, arm))
    failed = [finding.stage for finding in findings if finding.verdict == "failed"]
    if as_json:
        print_json({"ok": not failed, "checks": [finding._asdict() for finding in findings]})
    if failed:
        raise PilotfishError(f"Not ready to run. Failed: {', '.join(failed)}.")


def _passed(stage: str, detail: str) -> Finding:
    """A link shouts whatever protection is missing, and that is worth a note."""
    return Finding(stage, "note" if re.search(r"\bNO(NE|T|THING)?\b", detail) else "ok", detail)


def _ports() -> Iterator[Finding]:
    ports = "; ".join(f"{port.device} ({port.description})" for port in list_ports())
    yield Finding("ports", "note", ports or "no serial port is present")


def _pilot(
    profile: Profile, path: Path | None, folder: Path | None, insist: bool
) -> tuple[Pilot, Finding]:
    """With no usable policy, an idle one lets the other checks go on."""
    store = Store(folder or default_store_folder())
    if not (path or folder or store.folder.exists()):
        finding = Finding("policy", "skipped", "give --policy, or flash one to the store")
    else:
        try:
            pilot = Pilot(Policy.load(path) if path else store.active(), profile)
            if not insist:
                pilot.policy.require_able()
            detail = f"{pilot.policy.source} is sound and fits, at {pilot.rate_hz:g} Hz"
            return pilot, Finding("policy", "ok", detail)
        except PilotfishError as error:
            finding = Finding("policy", "failed", str(error))
    return Pilot(Policy.idle(profile)), finding


def _camera(
    pilot: Pilot, source: str | None, stack: ExitStack, opened: list[Feed]
) -> Iterator[Finding]:
    """The feed goes into `opened`, for a task that judges it beside the link's sensors."""
    if source is None:
        yield Finding("camera", "skipped", "give --camera")
        return
    feed = pilot.task.sensors[0].open(source, pilot.profile, RealClock())
    opened.append(stack.enter_context(closing(feed)))
    yield from checkup.watch_camera(feed, pilot)


def _robot(
    pilot: Pilot, url: str | None, camera: Feed | None, pulse: bool, arm: bool
) -> Iterator[Finding]:
    if url is None:
        yield Finding("link", "skipped", "give --port")
        return
    with closing(open_port(url, pilot.profile.link.baud)) as port:
        yield Finding("port", "ok", f"{url} is open, and ours alone")
        robot = Connection(
            pilot.profile, port, RealClock(), LinkOptions(arm, is_wiring_check=pulse, tell=tell)
        )
        examination = None
        if robot.feeds and (camera or not pilot.task.sensors[0].gives_frames):
            examination = checkup.Examination(pilot, robot.watch_sensors(camera))
        findings: list[Finding] = []
        try:
            with quit_requests() as requests, robot:
                try:
                    findings += [_passed(*check) for check in robot.connect()]
                    checkup.watch_link(robot, examination)
                    findings.append(checkup.judge_robot(robot))
                    if pulse:
                        findings.append(checkup.pulse_motors(robot, tell))
                finally:
                    requests.ending = True
        finally:
            if pulse and (findings or arm) and not robot.stop_confirmed:
                tell(UNCONFIRMED_STOP)
                findings.append(Finding("stop", "failed", "the robot did not confirm it"))
            if robot.parting_note:
                findings.append(Finding("stop", "note", robot.parting_note))
            yield from findings
    if examination:
        yield from examination.findings()
