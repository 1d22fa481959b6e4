"""The experiments of El-Fakdi and Carreras: their figures 7, 8, 9 and 11, and the numbers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from .....controller.interfaces import Reading
from .....controller.pilot import Pilot
from .....controller.policy.policy import Policy
from .....controller.profile import load_profile
from .....controller.runtime.tick import Ending, Tick
from .....controller.tasks.cable.measurement import FOUND, THETA
from .....controller.tasks.cable.rewards import CENTRED_RAD
from .....controller.tasks.cable.states.plain import PAPER_SCALES
from .....controller.util.arrays import Floats
from ....emulators.lockstep import Rig
from ....plots.figures import save_with_table, write_table
from ....plots.tracks import Track, draw_tracks
from ....training.request import Progress, Request, no_progress
from ....training.rollout import roll_out
from ....training.trainer import judge
from ..emulated import EmulatedVehicle
from ..world import scenarios as cable_scenarios
from ..world.world import CableWorld
from . import trainer
from .trainer import BASELINE_RATE, Olpomdp, SoftmaxNetwork

RUNS = 100
VARIANTS = {"as printed": 0.0, "with baseline": BASELINE_RATE}
ACTION_NAMES = ("ahead, starboard", "ahead, port", "astern, starboard", "astern, port", "ahead")
ACTION_COLOURS = ("#8fce8f", "#f0a0a0", "#1f6f3f", "#a02020", "#d0d0d0")
LAST_EPISODES = 100
LAP_S = 60.0
ATTEMPTS, ATTEMPT_S = 5, 12.0
LEAST_START_RAD = 0.35

Numbers = dict[str, float]
POLICY_NAME = "cable-olpomdp.pfp"
FILE_NAMES = [POLICY_NAME] + [
    f"cable-{figure}{suffix}"
    for figure in ("learning", "actions", "track", "centring")
    for suffix in (".png", ".csv")
]


def reproduce(
    out_dir: Path, progress: Progress = no_progress, effort: float = 1.0, seed: int = 0
) -> Numbers:
    """Write each figure as a PNG beside a CSV, and return the headline numbers."""
    rng = np.random.default_rng(seed)
    # The paper has no cap on speed: its surge action alone sets that.
    spec = trainer.paper_spec(load_profile("auv").replace(control={"cruise_m_per_s": 1.5}))
    network = trainer.random_network(spec, RUNS * len(VARIANTS), rng)
    learner = Olpomdp(network, np.repeat(np.array([*VARIANTS.values()], np.float32), RUNS), rng)
    episodes = max(1, round(trainer.EPISODES * effort))
    history = trainer.practise(spec, learner, episodes, rng, progress)
    numbers = _learning_curves(history, out_dir)
    trial = trainer.likeliest_action_trial(spec, network, rng).measures()
    for index, variant in enumerate(VARIANTS):
        for name in ("return", "lost", "centred", "distance_m"):
            runs = trial[name][index * RUNS : (index + 1) * RUNS]
            numbers[f"{variant}, likeliest action: {name}"] = float(runs.mean())

    with_baseline = SoftmaxNetwork(network.architecture, network.parameters[-RUNS:])
    policy = trainer.best_policy(spec, with_baseline, len(history.returns), rng)
    judge(policy, "olpomdp", Request(spec.profile, seed)).policy.save(out_dir / POLICY_NAME)
    _action_map(policy, out_dir)
    return numbers | _lap(policy, out_dir) | _centring(policy, out_dir)


def _learning_curves(history: trainer.History, out_dir: Path) -> Numbers:
    titles = ("return", "lost", "centred", "distance_m")
    figure = Figure((11, 7), layout="constrained")
    figure.suptitle(f"OLPOMDP, mean of {RUNS} runs; the band holds the middle half of them")
    numbers, columns = {}, {}
    for axes, title, values in zip(figure.subplots(2, 2).flat, titles, history, strict=True):
        for variant, runs in zip(VARIANTS, np.split(values, len(VARIANTS), 1), strict=True):
            columns[f"{title} {variant}"] = mean = runs.mean(1)
            last = numbers[f"{variant}, sampling: {title}"] = float(mean[-LAST_EPISODES:].mean())
            axes.plot(mean, linewidth=0.8, label=f"{variant}: ends at {last:.2f}")
            blocks = np.array_split(np.arange(len(runs)), min(len(runs), 40))
            quartiles = np.quantile([runs[block].mean(0) for block in blocks], (0.25, 0.75), axis=1)
            axes.fill_between([block.mean() for block in blocks], *quartiles, alpha=0.2)
        label = {"lost": "share of episodes lost", "centred": "share of steps centred"}
        axes.set(xlabel="episode", ylabel=label.get(title, title.replace("_m", ", m")))
        axes.legend()
    rows = zip(range(1, len(history.returns) + 1), *columns.values(), strict=True)
    save_with_table(figure, ["episode", *columns], rows, out_dir / "cable-learning")
    return numbers


def _action_map(policy: Policy, out_dir: Path) -> None:
    theta_deg, xg = np.meshgrid(np.linspace(-90, 90, 91), np.linspace(-1, 1, 101), indexing="ij")
    features = np.zeros((*xg.shape, policy.n_inputs))
    features[..., :2] = np.stack([np.radians(theta_deg), xg], -1) * PAPER_SCALES[:2]
    actions = policy.decide(features).argmax(-1)
    figure = Figure((8, 5.5), layout="constrained")
    axes = figure.add_subplot()
    colours = ListedColormap(ACTION_COLOURS)
    mesh = axes.pcolormesh(xg, theta_deg, actions, cmap=colours, vmin=-0.5, vmax=4.5)
    figure.colorbar(mesh).set_ticks(range(len(ACTION_NAMES)), labels=ACTION_NAMES)
    axes.set(xlabel="xg, half-frames to starboard", ylabel="θ, degrees to starboard")
    axes.set_title("The likeliest action, with yg and all rates at zero")
    rows = zip(xg.flat, theta_deg.flat, actions.ravel() + 1, strict=True)
    save_with_table(figure, ["xg", "theta_deg", "action"], rows, out_dir / "cable-actions")


def _lap(policy: Policy, out_dir: Path) -> Numbers:
    scenario = cable_scenarios.PAPER._replace(duration_s=LAP_S, anywhere_share=0.0)
    world = CableWorld(policy.spec.profile, 0, (1,), scenario)
    positions = [world.pose()[0, :2]]
    roll_out(world, policy.spec, policy.decide, lambda _: positions.append(world.pose()[0, :2]))
    measures = {name: float(values[0]) for name, values in world.measures().items()}
    title = f"{measures['distance_m']:.1f} m in {LAP_S:.0f} s, {measures['centred']:.0%} centred"
    track = Track(title, world.outline(0), np.array(positions), bool(measures["lost"]))
    draw_tracks([track], policy.spec.profile, out_dir / "cable-track.png")
    write_table(["x_m", "y_m"], positions, out_dir / "cable-track.csv")
    return {f"lap: {name}": measures[name] for name in ("lost", "centred", "distance_m")}


class _AngleRecorder:
    def __init__(self) -> None:
        self.rows: list[tuple[float, float]] = []

    def record(self, tick: Tick, reading: Reading | None) -> None:
        if tick.phase == "driving" and tick.measurement is not None and tick.measurement[FOUND]:
            self.rows.append((tick.t_s, float(tick.measurement[THETA])))

    def close(self, ending: Ending) -> None:
        pass


def _attempts(policy: Policy) -> Iterable[tuple[Floats, Floats]]:
    """Times and detected angles in a pool: clear still water, and a straight cable askew."""
    pool = policy.spec.profile.replace(
        cable={"max_bend_per_m": 0, "max_current_m_per_s": 0}, safety={"countdown_s": 0.5}
    )
    vehicles = (EmulatedVehicle(pool, seed, ATTEMPT_S, hardships=()) for seed in range(100))
    askew = (v for v in vehicles if abs(v.world.exact_measurement()[0, THETA]) > LEAST_START_RAD)
    for _, vehicle in zip(range(ATTEMPTS), askew, strict=False):
        recorder = _AngleRecorder()
        Rig(vehicle).run(Pilot(policy, pool), ATTEMPT_S, [recorder])
        if recorder.rows:
            times_s, angles_rad = np.array(recorder.rows).T
            yield times_s - times_s[0], angles_rad


def _centring(policy: Policy, out_dir: Path) -> Numbers:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot()
    band_deg = np.degrees(CENTRED_RAD)
    axes.axhspan(-band_deg, band_deg, color="0.92")
    rows, settled_s = [], []
    for attempt, (times_s, angles_rad) in enumerate(_attempts(policy), 1):
        outside = np.abs(angles_rad) > CENTRED_RAD
        label = f"attempt {attempt}: not centred"
        if times_s[-1] > ATTEMPT_S - 1 and not outside[-1]:
            settled_s.append(float(times_s[outside].max(initial=0)))
            label = f"attempt {attempt}: centred after {settled_s[-1]:.1f} s"
        axes.plot(times_s, np.degrees(angles_rad), label=label)
        rows += [(attempt, *row) for row in zip(times_s, np.degrees(angles_rad), strict=True)]
    axes.set(xlabel="time, s", ylabel="θ, degrees to starboard")
    axes.set_title("Centring on the emulated vehicle, from pixels and through the serial protocol")
    axes.legend(fontsize=9)
    save_with_table(figure, ["attempt", "t_s", "theta_deg"], rows, out_dir / "cable-centring")
    numbers = {f"centring: attempts centred, of {ATTEMPTS}": float(len(settled_s))}
    return numbers | ({"centring: slowest, s": max(settled_s)} if settled_s else {})
