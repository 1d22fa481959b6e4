import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from pilotfish.controller import PilotfishError, Policy
from pilotfish.controller.policy.network import forward
from pilotfish.tools.export.onnx_reader import OnnxNetwork
from tests.hover_policies import plain_loops
from tests.random_policies import random_policy
from tests.support import SAMPLES, pilotfish

onnxruntime = pytest.importorskip("onnxruntime")
TORCH = SAMPLES / "onnx"


def run_model(path, states):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings)
    return session.run(None, {session.get_inputs()[0].name: states})[0]


def import_model(path, *options, robot="auv", status=0):
    arguments = ["--robot", robot, "-o", "imported.pfp", "--episodes", 20, *options]
    result = pilotfish("import", path, *arguments, status=status)
    assert Path("imported.pfp").exists() == (status == 0)
    return result


def write_model(body, inputs="float[N,6] x", outputs="float[N,2] y", **constants):
    """From ONNX's text form. W (6 by 4), V (4 by 2) and b (4) are always there."""
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 17]> m ({inputs}) => ({outputs}) {{ {body} }}'
    )
    rng = np.random.default_rng(0)
    shapes = {"W": (6, 4), "V": (4, 2), "b": 4}
    for name, value in ({n: rng.normal(size=s) for n, s in shapes.items()} | constants).items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(value), name))
    onnx.save(model, "model.onnx")
    return Path("model.onnx")


@pytest.mark.parametrize("activations", [["tanh"] * 3, ["relu", "tanh", "linear"]])
def test_the_export_is_the_float_network_in_onnx_runtime(activations):
    policy = random_policy(hidden=(9, 5), activations=activations)
    policy.save("p.pfp")
    pilotfish("export", "p.pfp", "--format", "onnx", "-o", "p.onnx")
    onnx.checker.check_model("p.onnx", full_check=True)
    for batch in (1, 300):
        states = np.random.default_rng(0).normal(size=(batch, policy.n_inputs)).astype(np.float32)
        outputs = run_model("p.onnx", states)
        assert outputs == pytest.approx(forward(policy.float_layers, states), abs=1e-5)
        assert outputs == pytest.approx(policy.decide(states), abs=5e-3)


@pytest.mark.parametrize(
    "robot, changes",
    [
        ("auv", {"actions": ((0.5, 0.2), (0.5, -0.2), (0, 0)), "control": {"rate_hz": 2}}),
        ("epuck", {"course": {"side": "left"}, "control": {"rate_hz": 5}}),
    ],
)
def test_an_exported_policy_comes_back_with_its_design(robot, changes):
    policy = random_policy(robot=robot, **changes)
    policy.save("p.pfp")
    pilotfish("export", "p.pfp", "-o", "p.onnx")
    other = "epuck" if robot == "auv" else "auv"
    assert f"but {other} follows" in import_model("p.onnx", robot=other, status=1).stderr
    assert "cannot do its task" in import_model("p.onnx", robot=robot).stderr
    imported = Policy.load("imported.pfp")
    assert imported.spec == policy.spec
    assert np.array_equal(imported.layers[0].weights, policy.layers[0].weights)


def test_a_learnt_trim_comes_back_too():
    policy = Policy.load(SAMPLES / "cable.pfp")
    trimmed = policy.spec._replace(trim=(1.5, 0.75))
    Policy.from_float(trimmed, policy.float_layers, {}).save("p.pfp")
    pilotfish("export", "p.pfp", "-o", "p.onnx")
    import_model("p.onnx")
    assert Policy.load("imported.pfp").spec.trim == (1.5, 0.75)


@pytest.mark.parametrize("exporter", ["dynamo", "torchscript"])
@pytest.mark.parametrize("name", ["ppo-actor", "ppo-whole", "normalised"])
def test_pytorchs_files_give_pytorchs_answers(name, exporter):
    answers = np.load(TORCH / "answers.npz")
    layers = OnnxNetwork(TORCH / f"{name}-{exporter}.onnx").layers
    expected = answers[name.partition("-")[0]]
    assert forward(layers, answers["states"]).clip(-1, 1) == pytest.approx(expected, abs=1e-5)


def test_a_ppo_network_keeps_its_score_in_integers():
    report = json.loads(
        import_model(TORCH / "ppo-actor-dynamo.onnx", "--state", "paper", "--json").stdout
    )
    before, after = (report[when]["speed_m_per_s"]["mean"] for when in ("before", "after"))
    assert before > 0.15 and after == pytest.approx(before, rel=0.01)
    assert 0 < report["largest_error"] < 0.01
    assert report["sha256"] == Policy.load("imported.pfp").sha256


@pytest.mark.parametrize(
    "body",
    [
        "h = MatMul(x, W) s = Add(b, h) r = Relu(s) y = MatMul(r, V)",
        "h = Gemm<alpha=0.5, beta=2.0>(x, W, b) s = Sub(b, h) n = Neg(s) y = Gemm(n, V)",
        "t = Tanh(x) h = MatMul(t, W) T = Transpose(V) g = Gemm<transB=1>(h, T) y = Identity(g)",
        "h = MatMul(x, W) d = Div(h, b) r = Relu(d) t = Tanh(r) m = MatMul(t, V) y = Tanh(m)",
    ],
)
def test_other_spellings_of_dense_layers(body):
    states = np.random.default_rng(1).normal(size=(50, 6)).astype(np.float32)
    layers = OnnxNetwork(write_model(body)).layers
    assert forward(layers, states) == pytest.approx(run_model("model.onnx", states), abs=1e-4)


DENSE = "h = MatMul(x, W) t = Tanh(h) y = MatMul(t, V)"


@pytest.mark.parametrize(
    "body, settings, cause",
    [
        ("h = MatMul(x, W) s = Sigmoid(h) g = MatMul(s, V) y = Elu(g)", {}, "uses Elu, Sigmoid"),
        ("h = MatMul(x, W) t = Tanh(h) s = Add(h, t) y = MatMul(s, V)", {}, "branches at Add"),
        (DENSE.replace("y", "m") + " n = RandomNormalLike(m) y = Add(m, n)", {}, "RandomNormal"),
        ("h = MatMul(x, W) c = Clip(h, l, u) y = MatMul(c, V)", {"l": -5, "u": 5}, "Clip before"),
        (DENSE.replace("y", "m") + " y = Clip(m, l)", {"l": 0}, "uses Clip at"),
        ("i = Cast<to=6>(x) f = Cast<to=1>(i) " + DENSE.replace("x", "f"), {}, "something other"),
        (DENSE, {"W": np.full((6, 4), np.nan)}, "not finite"),
        (DENSE, {"W": np.ones((6, 513)), "V": np.ones((513, 2))}, "512 wide"),
        (DENSE, {"V": np.ones((5, 2))}, "not a dense network that runs"),
        (DENSE, {"V": np.ones((4, 3))}, "has 3 outputs"),
        (DENSE, {"inputs": "float[N,5] x", "W": np.ones((5, 4))}, "cable-paper/1 (6)"),
        (DENSE, {"inputs": "float[N,3,6] x"}, "input of shape"),
        (DENSE, {"inputs": "float[N,6] x, float[N,4] memory"}, "2 inputs (x, memory)"),
        (DENSE, {"W": np.full((6, 4), 1e-5), "V": np.full((4, 2), 8e3)}, "In 16 bits"),
    ],
)
def test_what_cannot_be_taken_is_named(body, settings, cause):
    assert cause in import_model(write_model(body, **settings), "--state", "paper", status=1).stderr


def test_other_files_are_named():
    shutil.copy(TORCH / "ppo-actor-dynamo.onnx", "alone.onnx")
    assert "Keep the .onnx.data file" in import_model("alone.onnx", status=1).stderr
    assert "not an ONNX model" in import_model(SAMPLES / "cable.pfp", status=1).stderr
    assert "Cannot read" in import_model("absent.onnx", status=1).stderr


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_model_is_read_or_refused():
    whole, rng = (TORCH / "normalised-torchscript.onnx").read_bytes(), np.random.default_rng(0)
    n_refused = 0
    for at in rng.integers(len(whole), size=100):
        Path("m.onnx").write_bytes(whole[:at] + rng.bytes(1) + whole[at + 1 :])
        try:
            OnnxNetwork(Path("m.onnx"))
        except PilotfishError:
            n_refused += 1
    assert n_refused > 10


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("n_axes", [2, 4])
def test_a_model_steers_as_many_of_a_vehicles_axes_as_it_has_outputs(n_axes, has_metadata):
    given = plain_loops("bluerov2") if n_axes == 4 else Policy.load(SAMPLES / "bluerov2.pfp")
    given.save("given.pfp")
    pilotfish("export", "given.pfp", "-o", "model.onnx")
    if not has_metadata:
        model = onnx.load("model.onnx")
        del model.metadata_props[:]
        onnx.save(model, "model.onnx")
    if n_axes == 4:
        assert (
            "--robot"
            in pilotfish("import", "model.onnx", "--robot", "auv", "-o", "no.pfp", status=1).stderr
        )
    import_model("model.onnx", robot="bluerov2")
    imported = Policy.load("imported.pfp")
    assert (imported.spec.state, imported.n_outputs) == (given.spec.state, n_axes)
    assert imported.why_failed is None
