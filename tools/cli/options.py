"""Options and argument types that several commands share."""

import json
import math
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
SEED = click.IntRange(0, 10**7)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
insist_option = click.option(
    "--insist", is_flag=True, help="Use a policy that failed its task in simulation."
)


class Number(click.FloatRange):
    """Unlike click's own range, this refuses nan."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, default=str))


def tell(message: str) -> None:
    """Progress and remarks go to standard error, leaving standard output to results."""
    click.echo(message, err=True)
