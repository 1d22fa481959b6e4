from pathlib import Path
from typing import Any

import click

from ...controller.flightlog.reader import is_log
from ...controller.flightlog.summary import summarise
from ...controller.policy.fit import values_of
from ...controller.policy.policy import Policy
from ...controller.policy.store import Store
from ...controller.profile.schema import Decider
from ...firmware_bridge.errors import PilotfishError
from ..flashing.listing import format_listing
from .options import PATH, json_option, print_json
from .text_table import format_table


@click.command()
@click.argument("path", type=PATH, metavar="POLICY|LOG|DIR")
@json_option
def command(path: Path, as_json: bool) -> None:
    """Check and describe a policy file, a log, or a policy store."""
    if path.is_dir():
        listing = Store(path).listing()
        print_json(listing) if as_json else click.echo(format_listing(listing))
        if listing["problem"]:
            raise PilotfishError(listing["problem"])
        return
    facts = summarise(path) if path.is_file() and is_log(path) else _facts(Policy.load(path))
    if as_json:
        print_json(facts)
        return
    meanings = facts.pop("input_meanings", {})
    click.echo(format_table((name, _in_words(value)) for name, value in facts.items()))
    if meanings:
        click.echo("\n" + format_table(meanings.items()))


def _facts(policy: Policy) -> dict[str, Any]:
    spec, profile = policy.spec, policy.spec.profile
    return {
        "sha256": policy.sha256,
        "bytes": len(policy.data),
        "task": policy.task,
        "robot": profile.name,
        "state": spec.state,
        "inputs": policy.input_names,
        "input_meanings": {each.name: each.definition for each in spec.inputs},
        "n_inputs": policy.n_inputs,
        "n_outputs": policy.n_outputs,
        "layers": [f"{len(layer.bias)} {layer.activation}" for layer in policy.layers],
        "outputs": spec.actions or profile.axes,
        "sample_rate_hz": spec.sample_rate_hz,
        "action_rate_hz": spec.action_rate_hz,
        "cruise_m_per_s": profile.control.cruise_m_per_s,
        **{name.rpartition(".")[2]: v for name, v in values_of(profile, Decider.LATEST).items()},
        "trim": spec.trims,
        "limits": profile.limits.to_table(),
        "training": policy.training,
        **({"failed_because": policy.why_failed} if policy.why_failed else {}),
    }


def _in_words(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict):
        given = {name: item for name, item in value.items() if item not in (None, "")}
        words = ", ".join(f"{name} {_in_words(item, True)}" for name, item in given.items())
    elif isinstance(value, list | tuple):
        words = ", ".join(_in_words(item, True) for item in value)
    else:
        text = f"{value:g}" if isinstance(value, float) else str(value)
        return "".join(filter(str.isprintable, text))  # A file must not steer the terminal.
    return f"({words})" if nested else words or "none"
