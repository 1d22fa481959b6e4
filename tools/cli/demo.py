import os
from pathlib import Path

import click

from ...controller.policy.store import Store
from ...controller.profile import load_profile
from ...firmware_bridge.errors import PilotfishError
from ..driving.demo import draw_track, drive_emulated, flash_over_serial
from ..lab import lab_of
from ..own_files import FIGURE, POLICY, REPORT
from ..reports.report import write_report
from ..training.request import Request
from ..training.trainer import train
from .options import PATH, SEED, Number, tell
from .outputs import check_output, force_option, make_folder
from .progress import training_progress
from .score_table import format_measures, format_scores

DIVE_CRUISE_M_PER_S = 0.5


@click.command()
@click.argument("robot", default="auv6")
@click.option("--out", default="pilotfish-demo", type=PATH, metavar="DIR", show_default=True)
@click.option("--duration", default=24, type=Number(1, 600), metavar="S", show_default=True)
@click.option("--seed", default=0, type=SEED, help="For the training and the emulated world.")
@click.option("--effort", default=1.0, type=Number(0.01, 100), help="Multiplies training time.")
@force_option
def command(robot: str, out: Path, duration: float, seed: int, effort: float, force: bool) -> None:
    """Train a policy, flash it, and drive an emulated ROBOT with it.

    The default, auv6, makes a whole dive over hills. Try auv or epuck too. It needs no hardware,
    and takes about a minute. Leaves the policy, a log, a report and a picture
    of the track in DIR.
    """
    profile = as_written = load_profile(robot)
    if lab_of(profile).dive_site:
        profile = profile.replace(control={"cruise_m_per_s": DIVE_CRUISE_M_PER_S})
    make_folder(out)
    policy_path, picture, report = (
        out / f"demo-{profile.task}{suffix}" for suffix in (".pfp", ".png", ".html")
    )
    for path, kind in ((policy_path, POLICY), (picture, FIGURE), (report, REPORT)):
        check_output(path, kind, force)

    with training_progress("1. Training") as progress:
        request = Request(
            profile, seed, effort=effort, workers=os.cpu_count() or 1, before_flags=as_written
        )
        policy, scores, why_failed = train(request, progress=progress)
    click.echo(format_scores({"in simulation": scores}))
    if why_failed:
        raise PilotfishError(f"The policy cannot do its task: {why_failed}. Raise --effort.")
    policy.save(policy_path)

    tell("\n2. Flashing it over a serial line")
    store = Store(out / f"{profile.task}-store")
    flash_over_serial(policy, policy_path.name, store, profile)

    tell(f"\n3. Driving the emulated {profile.name} in real time")
    emulated, log, ended_well = drive_emulated(robot, profile, store, seed, duration, tell)

    draw_track(emulated, picture)
    write_report([log], report)
    click.echo(f"\nAs the emulator saw it: {format_measures(emulated.measures())}")
    click.echo(f"Policy  {policy_path}\nTrack   {picture}\nReport  {report}")
    if emulated.failed or not ended_well:
        raise PilotfishError(f"The robot did not follow the {profile.task}. The report shows why.")
