"""What the benchmarks share: where real data is, one core, timing and tables."""

import os
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("GAZEVEIL_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
#: Each public study's folder under DATA/studies, and how to read it.
STUDIES = {
    "GEAR2": ("gear2/RawGazeData", {"pattern": "{participant}_{activity}.csv", "label": "activity"}),
    "VREED": ("vreed", {"label": "emotion"}),
    "Simulation 2021": ("sim2021", {"label": "fms", "bins": "1,2,4"}),
    "Pico": ("pico_cybersickness", {"label": "sick"}),
    "CEAP-360VR": ("ceap360vr", {"label": "emotion"}),
}


def study(name):
    """A public study's folder and options. Without the data, the benchmark says so and ends."""
    folder, options = STUDIES[name]
    path = DATA / "studies" / folder
    if not path.is_dir():
        print(f"Skipped: {name} is not at {path}. Set GAZEVEIL_DATA to the folder that holds studies/.")
        sys.exit(0)
    return path, options


def use_one_core():
    """Call it before importing JAX or PyTorch, which size their thread pools at import."""
    if not hasattr(os, "sched_setaffinity"):
        sys.exit("This benchmark pins both sides to one core, which needs Linux.")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def best_seconds(run, repeats=3):
    """The least of several timings, after one run to warm up."""
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
