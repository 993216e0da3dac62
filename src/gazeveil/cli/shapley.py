"""`gazeveil shapley`."""

from pathlib import Path
from typing import Annotated

import typer

import gazeveil
from gazeveil.cli import options, terminal


def shapley(
    bundle: options.Bundle,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording, or a table of features.")],
    number: Annotated[int, typer.Option(help="Which window or row, counting from 1.")] = 1,
) -> None:
    """Show which features drove one answer.

    The output is computed from raw data. It is for the wearer, not for applications.
    """
    result = gazeveil.shapley(bundle, file, number)
    terminal.say(
        f"Window {number}: {result.answer}, with probability {result.probability:.2f} against "
        f"{result.baseline:.2f} with no features. This is not protected."
    )
    for feature, value, error in result.table.iter_rows():
        typer.echo(f"{value:+.3f} ± {error:.3f}  {feature}")
