"""What every task, state and link in the registry must do, a plugin's included."""

import graphlib
import pickle
import re
import subprocess
import sys

import grimp
import numpy as np
import pytest

from pilotfish.controller import Policy
from pilotfish.controller.faults import FAULTS
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import BUILT_IN_ROBOTS, load_profile, parse_profile
from pilotfish.controller.profile.template import profile_text
from pilotfish.controller.registry import BUILT_IN, parts_of, registered, task_of
from pilotfish.controller.state import Status
from pilotfish.controller.steering import Steering
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate, lab_of
from tests.lockstep_commands import doctor_in_lockstep
from tests.support import ROOT, SAMPLES, make_drive

FOLDERS = ("firmware_bridge", "controller", "calibration", "tools")


@pytest.fixture(params=[*BUILT_IN_ROBOTS, "plugin"])
def robot(request):
    return request.getfixturevalue("plugin") if request.param == "plugin" else request.param


@pytest.fixture
def profile(robot):
    return load_profile(robot)


def test_these_robots_cover_the_registry(plugin):
    profiles = list(map(load_profile, [*BUILT_IN_ROBOTS, plugin]))
    mend = "each needs a robot: see 'A link' in docs/architecture.md"
    assert {each.task for each in profiles} == registered("tasks").keys(), mend
    assert {each.link.kind for each in profiles} == registered("links").keys(), mend


def test_a_profile_survives_its_text_and_pickling(profile):
    assert (
        parse_profile(profile_text(profile), "") == profile == pickle.loads(pickle.dumps(profile))
    )


def test_the_parts_declare_themselves(profile):
    task = task_of(profile)
    assert len(task.body.ahead) == len(task.body.rightward) == len(profile.axes)
    assert task.body.model_section in profile.KEYS
    assert not any(sensor.gives_frames for sensor in task.sensors[1:])
    assert f"{profile.task}_lost" in task.faults
    for part in parts_of(profile):
        for name, fault in part.faults.items():
            assert FAULTS[name] == fault and fault.cause and fault.next_step, name


def test_every_state_defines_its_inputs_and_keeps_them_finite(profile):
    for name in task_of(profile).states:
        assert re.fullmatch(rf"{profile.task}-[a-z-]+/\d+", name)
        world = lab_of(profile).usual_world(profile, 0, (3,))
        steering = Steering(PolicySpec(profile, name), (3,))
        inputs = steering.state.inputs
        assert len({each.name for each in inputs}) == len({each.meaning for each in inputs})
        assert all(re.fullmatch(r"\S.{15,}\.", each.meaning) for each in inputs), name
        for _ in range(10):
            features = steering.observe(world.measure())
            assert features.shape == (3, len(inputs)) and np.isfinite(features).all()
            assert np.median(np.abs(features), 0).max() <= 8, f"{name} must scale its inputs"
            world.step(steering.drive(np.full((3, len(profile.axes)), 0.1, np.float32)))
        statuses = set(steering.state.status.tolist())
        assert statuses <= set(Status) - {Status.WAITING}, f"{name} must set `status`"


def test_every_state_resumes_from_its_saved_memory(profile):
    world = lab_of(profile).usual_world(profile, 0, (1,))
    for name in task_of(profile).states:
        spec, policy = PolicySpec(profile, name), Policy.idle(profile)
        first, second = Steering(spec), Steering(spec)
        for step in range(12):
            if step == 6:
                for key, array in second.state.memory.items():
                    array[...] = first.state.memory[key]
            measurement = world.measure()[0]
            features = [
                each.observe(measurement).copy() for each in (first, second)[: 1 + step // 6]
            ]
            world.step(np.full((1, policy.n_outputs), 0.1, np.float32))
        assert np.array_equal(*features), name


def test_every_scenario_makes_a_world_whose_score_can_be_judged(profile):
    lab = lab_of(profile)
    for scenario in lab.scenarios:
        world = lab.make_world(profile, scenario, 0, (2, 3))
        world.step(np.zeros((2, 3, len(profile.axes)), np.float32))
        assert world.fitness().shape == world.reward().shape == world.failed.shape == (2, 3)
    score = {name: float(values.mean()) for name, values in world.measures().items()}
    assert task_of(profile).why_failed(profile, score), "standing still does no task"


def test_doctor_passes_on_the_emulator_and_moves_nothing(robot, profile):
    emulated = emulate(profile)
    assert "failed" not in doctor_in_lockstep(emulated, robot, "--port", "x").stdout
    assert not emulated.released


def driving(profile, command):
    rig = Rig(emulate(profile, is_exact=True))
    drive = make_drive(profile, rig.wire, rig.clock, arm=True)
    drive.link.connect()
    for _ in range(12):
        drive.link.exchange(drive.outputs(command), 0.04)
        drive.link.wait_until(rig.clock.now_s() + 0.05)
    return rig, drive.link


def test_each_axis_moves_the_emulator_as_asked_and_a_stop_is_confirmed(profile):
    for command in 0.3 * np.eye(len(profile.axes)) * [[1], [-1], [1], [-1]][: len(profile.axes)]:
        rig, link = driving(profile, command.tolist())
        assert rig.robot.command == pytest.approx(command, abs=0.06) and link.stop_doubt()
        assert link.stop() and not any(rig.robot.command) and link.stop_doubt() is None


def test_the_guardians_bytes_stop_it_and_a_dead_link_confirms_nothing(profile):
    rig, link = driving(profile, [0.3] * len(profile.axes))
    rig.wire.write(link.stop_bytes())
    rig.clock.sleep_until(rig.clock.now_s() + 0.05)
    assert not any(rig.robot.command)
    rig, link = driving(profile, [0.3] * len(profile.axes))
    rig.wire.unplug()
    assert not link.stop()


def test_a_run_loads_only_its_own_robots_parts():
    script = (
        "import sys, pilotfish.tools.cli.run; from pilotfish.controller import Pilot\n"
        f"Pilot.load({str(SAMPLES / 'wall.pfp')!r}, 'epuck'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "tasks.wall" in loaded
    assert not re.search(r"cable|camera|underwater|ardusub|maestro|importlib\.metadata", loaded)


def test_no_file_asks_which_task_or_link_it_has():
    names = "|".join([*BUILT_IN["tasks"], *BUILT_IN["links"]])
    asks = re.compile(rf"""[=!]= *["']({names})["']|(task|kind) (not )?in [({{\[]["']({names})""")
    assert asks.search('if profile.task != "wall":')
    files = [
        p for folder in FOLDERS for p in (ROOT / folder).rglob("*") if p.suffix in (".py", ".j2")
    ]
    assert [path for path in files if asks.search(path.read_text("utf-8"))] == []


def test_no_modules_import_each_other():
    packages = [f"pilotfish.{folder}" for folder in FOLDERS]
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100
