"""Independent pieces of work, run side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from threadpoolctl import threadpool_limits

from gazeveil.workflows.output import Progress

_T = TypeVar("_T")
# The work is in JAX, NumPy and scikit-learn, which release the interpreter for only part of it.
_MOST_THREADS = 4


def run_all(stage: str, jobs: Sequence[Callable[[], _T]], progress: Progress) -> list[_T]:
    """The jobs' results, in their order."""
    progress(stage, 0, len(jobs))
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1):
            futures = [pool.submit(job) for job in jobs]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                progress(stage, done, len(jobs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [future.result() for future in futures]
