"""The integer network as one C99 header that agrees with `IntNetwork` bit for bit."""

import re
import textwrap
from pathlib import Path

import jinja2
import numpy as np

from ...controller.arrays import Ints
from ...controller.fixed_point import ONE, TANH_KNOTS, TANH_STEP_BITS
from ...controller.policy import Policy
from ...firmware_bridge.errors import PilotfishError

DEFAULT_PREFIX = "pilotfish"
TEMPLATE = Path(__file__).with_name("templates") / "policy.h.j2"
MAX_PREFIX_CHARACTERS = 40
MAX_NAME_CHARACTERS = 60


def c_header(policy: Policy, prefix: str = DEFAULT_PREFIX) -> str:
    name = prefix.removesuffix("_")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or len(name) > MAX_PREFIX_CHARACTERS:
        raise PilotfishError(
            f"The prefix {prefix!r} cannot start a C name. Use a letter, then letters, digits or "
            f"underscores, {MAX_PREFIX_CHARACTERS} at most."
        )
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["rows"] = _rows
    profile = policy.design.profile
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        p=name,
        P=name.upper(),
        policy=policy,
        design=policy.design,
        # Nothing that could end the comment, splice a line or form a trigraph.
        robot=re.sub(r"[^A-Za-z0-9 .,+()-]", "_", profile.name[:MAX_NAME_CHARACTERS]),
        commands=profile.command_names,
        limits=profile.limits,
        sizes=[policy.n_inputs, *(len(layer.bias) for layer in policy.layers)],
        activations={layer.activation for layer in policy.layers},
        one=ONE,
        knots=TANH_KNOTS[: TANH_KNOTS.argmax() + 1],
        step=1 << TANH_STEP_BITS,
        step_bits=TANH_STEP_BITS,
    )


def _rows(table: Ints) -> str:
    lines = (", ".join(map(str, row)) + "," for row in np.atleast_2d(table).tolist())
    return "\n".join(
        textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="    ") for line in lines
    )
