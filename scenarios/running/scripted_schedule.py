"""Shares out the runs that call nothing outside, between this process and any workers."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from ...sim.record.store import Store
from .batch import BATCH_RUNS, Run, play_keyless
from .progress import Progress
from .workers import Workers

FEW_RUNS = 100
"""With fewer, one run may be much of the work, so workers that were asked for start before any is timed."""


def play_all(runs: Sequence[Run], store: Store, progress: Progress, workers: Workers) -> None:
    _Dispatcher(runs, store, progress, workers).play()


class _Dispatcher:
    """One thread: between its own runs, this process commits the workers' batches and hands out more."""

    def __init__(self, runs: Sequence[Run], store: Store, progress: Progress, workers: Workers) -> None:
        self.waiting = deque(runs)
        self.store = store
        self.progress = progress
        self.workers = workers
        self.lent: dict[Future, list[Run]] = {}
        self.sharing = workers.eager and (len(runs) < FEW_RUNS or not workers.launcher_helps)
        self.head_start = 0
        """The runs that this process will play while the workers start."""
        self.started = self.tended = time.monotonic()
        self.played = 0.0
        self.reported = 0.0
        self.rounds = 1

    def play(self) -> None:
        while self.waiting or self.lent:
            if self.waiting and self.workers.launcher_helps:
                self.store.commit(play_keyless(self._own_runs(), self.store.draft(), self._on_round)[0])
            else:
                self._exchange()
                wait(self.lent, timeout=1, return_when=FIRST_COMPLETED)
                self._exchange()

    def _own_runs(self) -> Iterator[Run]:
        while self.waiting:
            run = self.waiting.popleft()
            self.rounds = run.cell.blueprint.scenario.rounds
            self._tend(self.played)
            self.played += 1
            yield run

    def _on_round(self, round: int) -> None:
        self._tend(self.played - 1 + min(1, round / self.rounds))

    def _tend(self, played: float) -> None:
        now = time.monotonic()
        if played and now - self.tended < 0.02:
            return
        self.tended = now
        self.progress.advance(played - self.reported)
        self.reported = played
        if not self.sharing and played and now - self.started > 0.04:
            self.head_start = round(self.workers.start_seconds * played / (now - self.started))
            self.sharing = len(self.waiting) > 2 * self.head_start
        self._exchange()

    def _exchange(self) -> None:
        for future in [future for future in self.lent if future.done()]:
            runs = self.lent.pop(future)
            draft, played = self.workers.receive(future, self.store)
            self.store.commit(draft)
            self.waiting.extendleft(reversed(runs[played:]))
            self.progress.advance(played)
        free = self.workers.slots(self.progress) - len(self.lent) if self.sharing else 0
        lanes = len(self.lent) + free + self.workers.launcher_helps
        share = min(BATCH_RUNS, math.ceil((len(self.waiting) - self.head_start) / max(1, lanes)))
        if free:
            self.head_start = 0
        for _ in range(free):
            if runs := [self.waiting.popleft() for _ in range(min(share, len(self.waiting)))]:
                self.lent[self.workers.send(runs, self.store)] = runs
