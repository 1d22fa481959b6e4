"""The integer network as one C99 header that agrees with `IntNetwork` bit for bit, and the
step from its outputs to the robot's commands."""

import re
import textwrap
from pathlib import Path

import jinja2
import numpy as np

from ...controller.policy.fixed_point import ONE, TANH_KNOTS, TANH_STEP_BITS
from ...controller.policy.policy import Policy
from ...controller.registry import task_of
from ...controller.state import State, make_state
from ...controller.util.arrays import Ints
from ...firmware_bridge.errors import PilotfishError
from ..lab import lab_of

DEFAULT_PREFIX = "pilotfish"
TEMPLATE = Path(__file__).with_name("templates") / "policy.h.j2"
MAX_PREFIX_CHARACTERS = 40
MAX_NAME_CHARACTERS = 60
COMMAND_ONE, FIXED_ONE = 1 << 14, 1 << 16
"""What stands for 1 in a command, and in the 32-bit values that it is computed in."""
MAX_FACTOR = 100
"""Far above any real robot's, and low enough that no product leaves 32 bits."""


def c_header(policy: Policy, prefix: str = DEFAULT_PREFIX) -> str:
    name = prefix.removesuffix("_")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or len(name) > MAX_PREFIX_CHARACTERS:
        raise PilotfishError(
            f"The prefix {prefix!r} cannot start a C name. Use a letter, then letters, digits or "
            f"underscores, {MAX_PREFIX_CHARACTERS} at most."
        )
    profile, lab = policy.spec.profile, lab_of(policy.spec.profile)
    state = make_state(policy.spec.state, profile)
    if lab.c_template is None and type(state).guide is not State.guide:
        raise PilotfishError(
            f"The state {policy.spec.state} changes the network's outputs, and its task has no C "
            "for that. Export it as ONNX, or drive it with `Pilot`."
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE.parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"rows": _rows, "fixed": _fixed, "comment": _comment}
    return environment.from_string((lab.c_template or TEMPLATE).read_text("utf-8")).render(
        p=name,
        P=name.upper(),
        policy=policy,
        spec=policy.spec,
        robot=_comment(profile.name[:MAX_NAME_CHARACTERS]),
        commands=profile.axes,
        limits=profile.limits,
        sizes=[policy.n_inputs, *(len(layer.bias) for layer in policy.layers)],
        activations={layer.activation for layer in policy.layers},
        one=ONE,
        command_one=COMMAND_ONE,
        fixed_one=FIXED_ONE,
        keeps_curve=task_of(profile).body.keeps_curve,
        guide=lab.c_constants(state),
        knots=TANH_KNOTS[: TANH_KNOTS.argmax() + 1],
        step=1 << TANH_STEP_BITS,
        step_bits=TANH_STEP_BITS,
    )


def _comment(text: str) -> str:
    """Nothing that could end the comment, splice a line or form a trigraph."""
    return re.sub(r"[^ -~]|[*?\\]", "_", text)


def _fixed(value: float) -> str:
    if abs(value) > MAX_FACTOR:
        raise PilotfishError(
            f"This policy's profile needs a factor of {value:g} in the C code, and the limit is "
            f"{MAX_FACTOR}. Check the units of its masses and forces."
        )
    return f"INT32_C({round(value * FIXED_ONE)})"


def _rows(table: Ints) -> str:
    lines = (", ".join(map(str, row)) + "," for row in np.atleast_2d(table).tolist())
    return "\n".join(
        textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="    ") for line in lines
    )
