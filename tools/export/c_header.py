"""The integer network as one C99 header that agrees with `IntNetwork` bit for bit, and the
step from its outputs to the robot's commands."""

import re
import textwrap
from pathlib import Path

import jinja2
import numpy as np

from ...controller.bodies.underwater.dynamics import SURGE
from ...controller.bodies.wheeled.motion import cruise_share
from ...controller.policy.fixed_point import ONE, TANH_KNOTS, TANH_STEP_BITS
from ...controller.policy.policy import Policy
from ...controller.policy.spec import PolicySpec
from ...controller.state import make_state
from ...controller.tasks.cable.states.base import MAX_CRAB_ALLOWANCE, CableState
from ...controller.util.arrays import Ints
from ...firmware_bridge.errors import PilotfishError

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
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"rows": _rows, "fixed": _fixed}
    profile = policy.spec.profile
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        p=name,
        P=name.upper(),
        policy=policy,
        spec=policy.spec,
        # Nothing that could end the comment, splice a line or form a trigraph.
        robot=re.sub(r"[^A-Za-z0-9 .,+()-]", "_", profile.name[:MAX_NAME_CHARACTERS]),
        commands=profile.axes,
        limits=profile.limits,
        sizes=[policy.n_inputs, *(len(layer.bias) for layer in policy.layers)],
        activations={layer.activation for layer in policy.layers},
        one=ONE,
        command_one=COMMAND_ONE,
        fixed_one=FIXED_ONE,
        guide=_guide_constants(policy.spec),
        knots=TANH_KNOTS[: TANH_KNOTS.argmax() + 1],
        step=1 << TANH_STEP_BITS,
        step_bits=TANH_STEP_BITS,
    )


def _guide_constants(spec: PolicySpec) -> dict[str, float]:
    """What the state's `guide` works with while it is tracking."""
    profile, state = spec.profile, make_state(spec.state, spec.profile)
    if not isinstance(state, CableState):
        return {"cruise": cruise_share(profile), "is_mirrored": profile.course.side == "left"}
    cruise, force_n = profile.control.cruise_m_per_s, float(state.model.force[0])
    linear = float(state.model.linear_drag[SURGE]) / force_n + state.surge_per_speed
    return {
        "is_capped": state.is_capped,
        "crab_gain": state.crab_gain,
        "max_crab": MAX_CRAB_ALLOWANCE,
        "dead_zone": float(state.model.dead_zone[0]),
        "linear": linear * cruise,
        "quadratic": float(state.model.quadratic_drag[SURGE]) / force_n * cruise**2,
        "surge_per_speed": state.surge_per_speed,
        "yaw_per_surge": state.yaw_per_surge,
    }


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
