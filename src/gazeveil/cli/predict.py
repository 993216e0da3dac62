"""`gazeveil predict`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import gazeveil
from gazeveil.cli import options, terminal


def predict(
    bundle: options.Bundle,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Recordings, or tables of features.")],
    out: Annotated[Path, Option(metavar="OUT.csv", help="Where to write: CSV or Parquet.")],
    level: Annotated[
        Literal["off", "low", "medium", "high"],
        Option(help="The wearer's privacy: none, or epsilon 5, 3 or 1 per window."),
    ] = "high",
    force: options.Force = False,
) -> None:
    """Release a bundle's answers for new files.

    Writes file, start_s, end_s and answer for each window. Every run is a new release, and costs privacy.
    """
    result = gazeveil.predict(bundle, files, level, out, force=force)
    terminal.say(f"Wrote {len(result.table)} answers at level {level} to {out}.")
    if result.guarantee.epsilon is None:
        terminal.say(f"Guarantee: {result.guarantee}.")
    else:
        terminal.say(
            f"Guarantee: {result.guarantee}. This run cost {result.cost.budget} in all; another would add to it."
        )
    if result.simulated:
        terminal.say("This bundle was trained on simulated data.")
