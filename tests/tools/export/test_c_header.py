import re
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import Policy
from pilotfish.controller.policy.network import Layer
from tests.random_policies import random_policy
from tests.support import SAMPLES, pilotfish
from tests.tools.export import compiled

UNDEFINED_BEHAVIOUR = ["-O1", "-fsanitize=undefined,address", "-fno-sanitize-recover=all"]
POLICIES = {
    "cable": lambda: Policy.load(SAMPLES / "cable.pfp"),
    "wall": lambda: Policy.load(SAMPLES / "wall.pfp"),
    "every activation": lambda: random_policy(
        hidden=(9, 7), activations=["relu", "tanh", "linear"], scale=3
    ),
    "table of actions": lambda: random_policy(
        hidden=(), activations=["linear"], scale=300, actions=((0, 1), (1, 0), (0.5, -1))
    ),
}


def export(policy, *options, output="policy.h"):
    policy.save("policy.pfp")
    pilotfish("export", "policy.pfp", "--format", "c", "-o", output, *options)
    return Path(output).read_text()


@pytest.mark.parametrize("name", POLICIES)
def test_a_million_inputs_come_out_as_in_numpy(tmp_path, name):
    policy = POLICIES[name]()
    export(policy)
    inputs = compiled.hard_inputs(policy, 1_000_000)
    expected = np.vstack([policy.forward(part) for part in np.split(inputs, 500)])
    assert np.array_equal(compiled.on_this_computer(tmp_path, inputs, "-O2"), expected)
    checked = compiled.on_this_computer(tmp_path, inputs[:20_000], *UNDEFINED_BEHAVIOUR)
    assert np.array_equal(checked, expected[:20_000])


def test_tanh_agrees_at_every_input(tmp_path):
    spec, n_inputs = random_policy().spec, random_policy().n_inputs
    policy = Policy.from_float(spec, [Layer(np.eye(2, n_inputs), np.zeros(2), "tanh")], {})
    export(policy)
    inputs = np.arange(-32768, 32768, dtype=np.int16)[:, None].repeat(n_inputs, 1)
    outputs = compiled.on_this_computer(tmp_path, inputs, *UNDEFINED_BEHAVIOUR)
    assert np.array_equal(outputs, policy.forward(inputs))


@pytest.mark.parametrize("name", POLICIES)
def test_an_atmega328p_agrees_with_its_tables_in_flash(tmp_path, name):
    policy = POLICIES[name]()
    export(policy)
    inputs = compiled.hard_inputs(policy, 200)
    self_test, _, outputs = compiled.on_atmega328p(tmp_path, inputs)
    assert self_test == 0 and np.array_equal(outputs, policy.forward(inputs))
    source = '#include "policy.h"\nint main(void) { return pilotfish_self_test(); }\n'
    assert compiled.build_for_avr(tmp_path, source)["static_ram_bytes"] == 0


def test_the_self_test_notices_a_changed_weight(tmp_path):
    policy = random_policy()
    header = export(policy)
    Path("policy.h").write_text(re.sub(r"(weights_2\[.*\n *)-?\d+", r"\g<1>0", header))
    with pytest.raises(AssertionError):
        compiled.on_this_computer(tmp_path, compiled.hard_inputs(policy, 8))


def test_it_needs_no_library_and_no_float():
    code = re.sub(r"(?s)/\*.*?\*/", "", export(POLICIES["every activation"]()))
    assert not re.search(r"float|double|\d\.\d", code)
    compiled.run("gcc", *compiled.STRICT, "-O2", "-DPILOTFISH_API=", "-xc", "-c", "policy.h")
    assert compiled.run("nm", "--undefined-only", "policy.o").stdout == b""
    assert b"T pilotfish_forward" in compiled.run("nm", "policy.o").stdout


def test_two_policies_share_a_sketch_and_a_name_stays_text():
    header = export(random_policy(name="*/ oops ??/\n#error /* é \\"), "--prefix", "left_")
    assert all(name in header for name in random_policy().input_names)
    export(random_policy(1), "--prefix", "Right", output="right.h")
    Path("sketch.cpp").write_text(
        '#include "policy.h"\n#include "right.h"\n#include "policy.h"\n'
        "int main() { return left_self_test() + Right_self_test(); }\n"
    )
    flags = ["-mmcu=atmega328p", "-std=c++11", "-Wall", "-Wextra", "-Werror"]
    compiled.run("avr-g++", *flags, "sketch.cpp")


@pytest.mark.parametrize("prefix", ["", "9lives", "my-policy", "é", "a;b\n"])
def test_a_prefix_must_be_a_c_name(prefix):
    refusal = pilotfish("export", SAMPLES / "cable.pfp", "-o", "p.h", "--prefix", prefix, status=1)
    assert "cannot start a C name" in refusal.stderr and not Path("p.h").exists()


def test_it_never_overwrites_its_input():
    random_policy().save("p.pfp")
    pilotfish("export", "p.pfp", "--format", "c", "-o", "./p.pfp", status=1)
    assert Path("p.pfp").read_bytes() == random_policy().data
