"""Starts local worker processes. It imports nothing slow, so that a command can call it before its own imports."""

import os
import signal
import threading
import time
from functools import cache
from importlib import import_module
from typing import Any

early: list[Any] = []
"""The executor of `start_early`, until a sweep takes it."""


@cache
def count(jobs: int | None) -> int:
    """The launching process is one of the jobs."""
    from loky import cpu_count

    return (jobs or cpu_count()) - 1


def start(jobs: int | None) -> Any:
    # Unlike multiprocessing, loky neither forks polars' threads nor runs the user's script again.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        count(jobs), initializer=_enlist, initargs=(os.getpid(),), env={"POLARS_MAX_THREADS": "1"}
    )


def start_early(jobs: int | None) -> None:
    """The workers then do their imports on cores that would idle while this process does its own."""
    if count(jobs) > 0:
        early.append(executor := start(jobs))
        executor.submit(int)  # the first task starts them all


def _enlist(launcher: int) -> None:
    """Leave Ctrl-C to the launching process, end with it even if it is killed, and import what any run needs."""

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
    import_module(".workers", __package__)
