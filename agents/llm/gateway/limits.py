"""Limits that the whole study shares: calls in flight, and requests and tokens a minute."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from heapq import heappop, heappush
from itertools import count

WINDOW = 20


class Slots:
    """Calls in flight. The limit halves when most recent calls met a 429, and grows back as calls succeed."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = float(most)
        self._used = 0
        self._queue: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._recent: deque[bool] = deque(maxlen=WINDOW)
        self._halved_at = 0.0

    @asynccontextmanager
    async def taken(self, rank: float = 0) -> AsyncIterator[None]:
        """The lowest rank is served first, and equal ones as they came."""
        heappush(self._queue, (rank, next(self._arrivals), granted := asyncio.get_running_loop().create_future()))
        try:
            self._hand_out()
            await granted
            yield
        finally:
            granted.cancel()  # which does nothing to one that was given a slot
            self._used -= not granted.cancelled()
            self._hand_out()

    def _hand_out(self) -> None:
        while self._queue and self._used < int(self.limit):
            if not (granted := heappop(self._queue)[2]).cancelled():
                self._used += 1
                granted.set_result(None)

    def report(self, sent_at: float, *, throttled: bool) -> None:
        if not throttled:
            self.limit = min(self.most, self.limit + 0.25)
        if sent_at < self._halved_at:  # says nothing about the present limit
            return
        self._recent.append(throttled)
        if sum(self._recent) > WINDOW * 0.7 and len(self._recent) == WINDOW:
            self.limit, self._halved_at = max(1, self.limit / 2), time.monotonic()
            self._recent.clear()


class Pace:
    """Spreads an allowance evenly over each minute, since providers also enforce theirs over seconds."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0
        self._free_at = 0.0
        self._turn = asyncio.Lock()

    async def take(self, amount: float) -> None:
        if self._seconds_each or self._free_at > time.monotonic():
            async with self._turn:
                while (wait := self._free_at - time.monotonic()) > 0:
                    await asyncio.sleep(min(wait, 0.25))
                self._free_at = time.monotonic() + amount * self._seconds_each

    def give_back(self, amount: float) -> None:
        self._free_at -= amount * self._seconds_each

    def pause(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)


SERVICE_PACE: ContextVar[Pace] = ContextVar("pace")
"""That of the outside service whose `send` is running."""


async def paced(*_: object) -> None:
    """For a `send` that makes several requests: await this before each but the first."""
    await SERVICE_PACE.get().take(1)
