"""Starts local worker processes. It imports nothing slow, so that a command can call it before its own imports."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

_idle: ContextVar[list[Any] | None] = ContextVar("idle", default=None)


@contextmanager
def shared() -> Iterator[None]:
    """Around one command, so that its steps hand their workers on. Kept any longer, they could hold stale code."""
    idle = _idle.get()
    token = _idle.set(own := [] if idle is None else idle)
    try:
        yield
    finally:
        _idle.reset(token)
        for executor in own if idle is None else ():
            executor.shutdown(kill_workers=True)


def take() -> Any:
    """An executor whose workers have started already, or None."""
    idle = _idle.get()
    return idle.pop() if idle else None


def release(executor: Any, *, keep: bool) -> None:
    if not keep or (idle := _idle.get()) is None:
        executor.shutdown(kill_workers=True)
    else:
        idle.append(executor)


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
    """Within `shared`. The workers then do their imports on cores that would idle while this process does its own."""
    if 0 < count(jobs) <= count(None):
        (executor := start(jobs)).submit(int)  # the first task starts them all
        release(executor, keep=True)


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
