"""`gazeveil demo`."""

from pathlib import Path
from typing import Annotated

import typer

import gazeveil
from gazeveil.cli import options, terminal


def demo(
    out: options.OutFolder = Path("gazeveil-demo"),
    people: Annotated[int, typer.Option(help="How many riders to simulate.")] = 24,
    force: options.Force = False,
) -> None:
    """Run a simulated cybersickness study, start to finish."""
    from gazeveil.workflows.demo import NEWCOMER

    with terminal.progress() as progress:
        result = gazeveil.demo(out, people=people, force=force, progress=progress)
    terminal.summarise(result, out)
    typer.echo(f"\nNext: gazeveil predict {out / 'bundle'} {out / NEWCOMER} --level low --out answers.csv")
