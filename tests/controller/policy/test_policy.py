import hashlib
from pathlib import Path

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import PilotfishError, Policy
from pilotfish.controller.policy.file import MAX_POLICY_BYTES, seal
from pilotfish.controller.profile import load_profile
from tests.support import SAMPLES, pilotfish


@pytest.fixture(scope="module")
def data():
    return (SAMPLES / "cable.pfp").read_bytes()


def body_of(data):
    return msgpack.unpackb(msgpack.unpackb(data)[2])


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.pfp")), ids=lambda path: path.name)
def test_stored_policies_open_whole(path):
    policy = Policy.load(path)
    assert policy.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert len(policy.input_names) == policy.n_inputs == policy.float_layers[0].weights.shape[1]
    assert np.array_equal(policy.forward(policy.known_inputs), policy.known_outputs)


def test_every_flipped_bit_and_every_truncation_is_caught(data):
    flipped = (
        data[:index] + bytes([data[index] ^ 1 << bit]) + data[index + 1 :]
        for index in range(len(data))
        for bit in range(8)
    )
    for damaged in (*flipped, *(data[:length] for length in range(len(data))), data + b"\0"):
        try:
            Policy(damaged, "reef.pfp")
        except PilotfishError as error:
            assert "reef.pfp" in str(error) and "damaged" in str(error)
        else:
            pytest.fail("A damaged policy was accepted.")


def test_a_newer_format_says_to_upgrade():
    with pytest.raises(PilotfishError, match=r"format is 2.*Upgrade"):
        Policy(seal(2, b"anything"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda body: body.update(known_outputs=bytes(len(body["known_outputs"]))),
            "known answers",
        ),
        (lambda body: body.update(state="cable-future/9"), "unknown"),
        (lambda body: body.update(state="cable-paper/1"), "is given 6"),
        (lambda body: body["layers"][0].update(activation="gelu"), "activation"),
        (
            lambda body: body["layers"][0].update(
                weights=b"\xff\x7f" * (len(body["layers"][0]["weights"]) // 2)
            ),
            "overflow",
        ),
    ],
)
def test_a_checksum_does_not_vouch_for_the_content(data, change, words):
    body = body_of(data)
    change(body)
    with pytest.raises(PilotfishError, match=words):
        Policy(seal(1, msgpack.packb(body)))


junk = st.recursive(
    st.none() | st.integers(-5, 2**40) | st.floats() | st.text(max_size=3) | st.binary(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@given(st.sampled_from(["profile", "state", "layers", "known_inputs", "state_scale"]), junk)
def test_junk_in_any_field_is_a_plain_error(data, field, value):
    with pytest.raises(PilotfishError):
        Policy(seal(1, msgpack.packb(body_of(data) | {field: value})))


def test_forward_takes_any_leading_axes_and_refuses_floats(data):
    policy = Policy(data)
    x = np.random.default_rng(0).integers(-9000, 9000, (2, 3, 4, policy.n_inputs), np.int16)
    y = policy.forward(x)
    assert y.dtype == np.int16 and y.shape == (2, 3, 4, policy.n_outputs)
    assert np.array_equal(y[1, 2, 3], policy.forward(x[1, 2, 3].tolist()))
    for wrong in (x / 4096, x[..., 1:], x.astype(int) * 100):
        with pytest.raises(PilotfishError, match="takes int16"):
            policy.forward(wrong)


def test_the_tighter_limit_binds_and_the_rate_is_the_policys(data):
    policy = Policy(data)
    robot = load_profile("auv").replace(
        limits={"max_command": [0.2, 1], "slew_per_s": [900, 0.5]}, control={"rate_hz": 50}
    )
    spec = policy.spec_for(robot)
    assert spec.profile.limits.max_command[0] == 0.2
    assert spec.profile.limits.slew_per_s == (policy.spec.profile.limits.slew_per_s[0], 0.5)
    assert spec.sample_rate_hz == 10


def test_run_refuses_a_wrong_policy_before_it_opens_the_port(data):
    Path("cut.pfp").write_bytes(data[:-9])
    Path("huge.pfp").write_bytes(data + bytes(MAX_POLICY_BYTES))
    turned = Policy.idle(load_profile("epuck").replace(ir={"angles_deg": [*range(-90, 150, 30)]}))
    turned.save("turned.pfp")
    for path, words in {
        "cut.pfp": "damaged or truncated",
        "huge.pfp": "larger than",
        "missing.pfp": "No such file",
        "turned.pfp": "trained with ir.angles_deg",
        SAMPLES / "cable.pfp": "follows a cable, but epuck follows a wall",
    }.items():
        result = pilotfish("run", "epuck", "--policy", path, "--port", "no-such-port", status=1)
        assert str(path) in result.stderr and words in result.stderr
        assert "no-such-port" not in result.stderr


def test_a_torque_policy_cannot_drive_a_vehicle_that_takes_a_rate(data):
    with pytest.raises(PilotfishError, match='yaw_demand = "torque"'):
        Policy(data).spec_for(load_profile("bluerov2"))
