import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...controller.flightlog.storage import check_new_log
from ...controller.flightlog.writer import DEFAULT_FRAMES_PER_S, default_log_path
from ...controller.interfaces import DiveOrders
from ...controller.pilot import Pilot
from ...controller.policy.fit import remarks
from ...controller.policy.policy import Policy
from ...controller.profile import Profile, load_profile
from ...controller.registry import link_of, task_of
from ...controller.runtime.status import summary_data, summary_text
from ...controller.runtime.supervisor import Plan
from ...controller.runtime.verdict import verdict_on_ending
from ...controller.util.printable import command_line
from ...firmware_bridge.errors import PilotfishError
from ..driving.detach import start_detached
from ..driving.request import Outcome, RunRequest
from .options import PATH, Number, insist_option, json_option, print_json, tell

if TYPE_CHECKING:
    from ...controller.policy.store import Store
    from ...controller.runtime.modes.learn.saving import Saved

MAX_DURATION_S = 86_400
IDENTIFY_S = 300.0
UNFINISHED = "did not end: still running, killed, or power lost"


@click.command()
@click.argument("robot")
@click.option("--policy", "policy_path", type=PATH, help="The policy. [default: the store's]")
@click.option(
    "--store",
    "store_folder",
    type=PATH,
    metavar="DIR",
    help="Drive with this store's active policy.",
)
@click.option("--port", required=True, metavar="PORT", help="A device, or a URL such as udp://...")
@click.option("--camera", metavar="SOURCE", help="A camera's index, device or stream URL.")
@click.option("--duration", type=Number(0.01, MAX_DURATION_S), metavar="S", help="Time to drive.")
@click.option("--start-delay", default=0, type=Number(0, 3600), metavar="S", help="Wait first.")
@click.option("--detach", is_flag=True, help="After the checks, carry on without this terminal.")
@click.option("--arm", is_flag=True, help="ArduSub: switch to depth hold and arm.")
@click.option("--bench", is_flag=True, help="Let a video or pictures move the motors.")
@click.option("--shadow", is_flag=True, help="Compute and log while a person drives.")
@click.option("--manual", is_flag=True, help="Drive from the keyboard.")
@click.option(
    "--identify", is_flag=True, help="Do the 5-minute manoeuvre for `calibrate dynamics`."
)
@click.option("--dive", is_flag=True, help="Go down, find and follow the cable, and come back up.")
@click.option(
    "--distance", type=Number(1, 1e6), metavar="M", help="With --dive: how far to follow."
)
@click.option(
    "--turn-back", is_flag=True, help="With --dive: follow the cable back before surfacing."
)
@click.option("--learn", is_flag=True, help="Go on improving the policy, and save it as a new one.")
@click.option(
    "-o", "--output", type=PATH, help="With --learn: the new file. [default: POLICY-learnt.pfp]"
)
@click.option("--log", type=PATH, metavar="FILE", help="Where to record. [default: in logs/]")
@click.option("--no-log", is_flag=True, help="Record nothing.")
@click.option(
    "--log-frames", default=DEFAULT_FRAMES_PER_S, type=Number(0, 30), help="Frames kept a second."
)
@click.option("--view", is_flag=True, help="Serve a live page on 127.0.0.1.")
@click.option("--view-port", default=8642, type=click.IntRange(0, 65535), show_default=True)
@insist_option
@json_option
def command(
    robot: str,
    policy_path: Path | None,
    store_folder: Path | None,
    port: str,
    camera: str | None,
    duration: float | None,
    start_delay: float,
    detach: bool,
    arm: bool,
    bench: bool,
    distance: float | None,
    turn_back: bool,
    output: Path | None,
    log: Path | None,
    no_log: bool,
    log_frames: float,
    view: bool,
    view_port: int,
    insist: bool,
    as_json: bool,
    **modes: bool,
) -> None:
    """Drive ROBOT with a policy, for the profile's duration (60 s unless changed).

    The link and its failsafe are checked first. Motors start after a countdown of steady
    readings, and stop on any fault, on Ctrl-C, and if this process is killed.
    """
    dropped: list[str] = []
    profile = load_profile(robot, dropped)
    has_camera = task_of(profile).sensors[0].gives_frames
    mode, *other_modes = [name for name, given in modes.items() if given] or ["policy"]
    for clash, message in (
        (other_modes, f"Choose one of --{' and --'.join([mode, *other_modes])}."),
        (policy_path and store_folder, "Choose one of --policy and --store."),
        (output and mode != "learn", "-o names the result of --learn. Did you mean --log?"),
        ((distance or turn_back) and mode != "dive", "--distance and --turn-back need --dive."),
        (mode == "dive" and bench, "A dive needs a live camera: leave out --bench."),
        (output and output == log, "Give -o and --log different names."),
        (log and no_log, "Choose one of --log and --no-log."),
        (mode == "shadow" and arm, "--shadow sends nothing, so it cannot --arm."),
        (mode == "manual" and detach, "--manual needs this terminal, so it cannot --detach."),
        (arm and not link_of(profile).can_arm, f"--arm is for an autopilot, not {profile.name}."),
        (has_camera and camera is None, f"{profile.name} needs --camera."),
        (not has_camera and camera, f"{profile.name} has no camera: leave out --camera."),
    ):
        if clash:
            raise click.UsageError(message)
    if detach:
        _detach(log, profile)
        return

    store = None
    if policy_path:
        policy = Policy.load(policy_path)
    elif mode in ("manual", "identify") and not store_folder:
        policy = Policy.idle(profile)
    else:
        store, policy = _from_store(store_folder)
    if mode in ("policy", "learn", "dive") and not insist:
        policy.require_able()
    duration_s = duration or _usual_duration_s(profile, mode)
    request = RunRequest(
        Pilot(policy, profile),
        port,
        Plan(duration_s, start_delay),
        dive=DiveOrders(duration_s, distance or math.inf, turn_back) if mode == "dive" else None,
        camera=camera,
        mode=mode,
        bench=bench,
        arm=arm,
        record=not no_log,
        log=log,
        frames_per_s=log_frames,
        view_port=view_port if view else None,
    )
    if request.pilot.steering.spec.trim != policy.spec.trim:
        tell("The profile has changed since this policy learnt its trim, so that is left out.")
    for remark in remarks(profile, request.pilot.profile, dropped):
        tell(remark)
    learning = None
    if mode == "learn":
        from ...controller.runtime.modes.learn.saving import LearningRun

        learning = LearningRun(request.pilot, request.plan.duration_s, output, policy_path)
        request = request._replace(learner=learning.learner)

    def note_run(reason: str = UNFINISHED, ok: bool = False) -> None:
        if store and mode in ("policy", "dive"):
            store.note_run(policy.sha256, reason, ok)

    outcome = request.run(tell, on_start=note_run)
    verdict = verdict_on_ending(outcome.ending)
    try:
        note_run(outcome.ending.reason, outcome.ending.ok)
        _summarise(outcome, as_json, learning.save() if learning else None)
    finally:  # Nothing may hide this, and Ctrl-C also ends the `tee` that the summary goes to.
        if not outcome.ending.stop_confirmed:
            raise PilotfishError(verdict.text)
    if verdict.tone == "bad":
        raise PilotfishError(verdict.text)


def _usual_duration_s(profile: Profile, mode: str) -> float:
    section = profile.dive if mode == "dive" and "dive" in profile.KEYS else profile.control
    return IDENTIFY_S if mode == "identify" else float(section.duration_s)


def _from_store(folder: Path | None) -> tuple["Store", Policy]:
    from ...controller.policy.store import Store, default_store_folder

    store = Store(folder or default_store_folder())
    policy = store.active()
    tell(f"Driving with {policy.source}.")
    return store, policy


def _summarise(outcome: Outcome, as_json: bool, learnt: "Saved | None") -> None:
    ending, statistics, log = outcome
    if as_json:
        recorded = {"log": str(log.path), "log_dropped": log.dropped} if log else {}
        print_json(summary_data(ending, statistics) | recorded | (learnt.data if learnt else {}))
    else:
        click.echo(summary_text(ending, statistics) + (f"\n{learnt.text}" if learnt else ""))
    if log:
        report = command_line("report", log.path)
        tell(f"{log.problem or ''} See what happened: {report}".strip())


def _detach(log: Path | None, profile: Profile) -> None:
    output = default_log_path(profile.name).with_suffix(".txt")
    if log:
        check_new_log(log)
        output = log.with_name(output.name)
    arguments = [argument for argument in sys.argv[1:] if argument != "--detach"]
    process_id = start_detached(
        [sys.executable, "-m", __package__, *arguments],
        output,
        lambda said: click.echo(said, nl=False, err=True),
    )
    click.echo(f"Running detached, writing to {output}. To call it off: kill {process_id}")
