"""The `pilotfish` command. Each subcommand's module is loaded only when it is used."""

import gc
from importlib import import_module
from typing import Any

import click

from ...firmware_bridge.errors import PilotfishError
from .process import prepare_process, refuse_lack_of_room

COMMANDS = {
    "demo": "Train, flash and drive an emulated robot, start to end.",
    "init": "Write a commented profile for your own robot.",
    "calibrate": "Fit camera, thrusters, IR, wheels or dynamics into a profile.",
    "train": "Train a policy in simulation.",
    "evaluate": "Score and compare policies in simulation.",
    "inspect": "Describe a policy, a log or a policy store.",
    "emulate": "Serve a simulated robot behind its real protocol.",
    "flash": "Put a policy into a vehicle's store, list it, or roll it back.",
    "receive": "Accept flashed policies, on the vehicle.",
    "doctor": "Check port, link, failsafe, camera and policy before a run.",
    "run": "Drive a robot with a policy.",
    "detect": "Find the cable in pictures and videos.",
    "replay": "Recompute every command of a log.",
    "report": "Turn logs into one HTML page.",
    "export": "Write a policy as C or ONNX, or a log as CSV or video.",
    "import": "Turn a small ONNX network into a policy.",
    "reproduce": "Rerun the experiments of the two papers.",
}
EXTRA_OF_MODULE = {"pymavlink": "ardusub"} | dict.fromkeys(
    (
        "cmaes",
        "gymnasium",
        "jinja2",
        "matplotlib",
        "onnx",
        "python_calamine",
        "rich",
        "scipy",
        "threadpoolctl",
        "tomlkit",
    ),
    "desktop",
)


class LazyGroup(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        prepare_process()
        with refuse_lack_of_room():
            return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        # Loading makes much that lasts and no garbage, so collections would only delay the start.
        gc.disable()
        try:
            command: click.Command = import_module(f".{module}", __name__).command
        finally:
            gc.freeze()  # With the next line, this files it all as old.
            gc.unfreeze()
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PilotfishError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
            if extra is None:
                raise
            raise click.ClickException(
                f"This needs {error.name}, which comes with the {extra} extra. "
                f'In the pilotfish checkout, run: pip install ".[{extra}]"'
            ) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pilotfish")
def main() -> None:
    """Put a small learned policy on a real robot. Start with `pilotfish demo`.

    ROBOT is a profile's path, or auv, auv-arduino, auv6, bluerov2 or epuck.
    """
