"""Time and peak memory of each command, and time of the same call in a warm Python process. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common
import numpy as np

import gazeveil
from gazeveil.simulation import coaster
from gazeveil.simulation.people import Person

# A child's peak memory starts from its parent's, so a small process stands between.
METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(name, arguments, call=None):
    command = [sys.executable, "-c", METER, sys.executable, "-m", "gazeveil", *map(str, arguments)]
    start = time.perf_counter()
    kilobytes = int(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = time.perf_counter() - start
    common.row(name, f"{seconds:.2f}", f"{kilobytes / 1024:.0f}", f"{common.best_seconds(call, 1):.3f}" if call else "")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    # Every command compiles from nothing, as on a first run.
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
    common.header("Command", "Seconds", "MB", "Seconds in Python")
    measure("`--help`", ["--help"])
    measure("`demo`", ["demo", "--out", "demo"])
    for name, seconds in (("2 minutes", 120), ("2 hours", 7200)):
        rng = np.random.default_rng(0)
        coaster.ride(Person.draw(rng), seconds / 4, rng).to_polars().write_csv("ride.csv", float_precision=4)
        arguments = ["predict", "demo/bundle", "ride.csv", "--out", "answers.csv", "--force"]
        size = f"{Path('ride.csv').stat().st_size / 1e6:.0f} MB"
        measure(f"`predict`, {name} at 60 Hz ({size})", arguments, lambda: gazeveil.predict("demo/bundle", "ride.csv"))
    gear, options = common.study("GEAR2")
    described = [gear, "--pattern", options["pattern"]]
    measure(
        "`study`, GEAR2",
        ["study", *described, "--label", "activity", "--out", "study"],
        lambda: gazeveil.study(gear, **options),
    )
    measure(
        "`audit`, GEAR2",
        ["audit", *described, "--out", "audit"],
        lambda: gazeveil.audit(gear, pattern=options["pattern"]),
    )
    measure("`demo --people 96`", ["demo", "--people", 96, "--out", "large"])
    os.chdir(Path(folder).parent)
