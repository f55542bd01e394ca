"""`resilience`: each run with trolls against the same seed without."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from ...analysis.barter.resilience import dips, twins
from ...analysis.results import Results
from ...analysis.statistics import Estimate, intervals
from ...sim.errors import InputError


class Resilience(NamedTuple):
    kept: pl.DataFrame
    """A row a mechanism and attack: honest utility over that with no trolls, with its interval."""
    dips: pl.DataFrame
    """A row an arrival in a run: the shortfall where the other seeds lost most, and the rounds to recover."""
    results: Results


def resilience(folder: str | Path | None = None) -> Resilience:
    """Measure how far barter runs fall when trolls arrive, and how soon they recover.

    The folder must hold runs with and without trolls.
    """
    results = Results(folder)
    if results.market != "barter" or results.ok.is_empty() or (pairs := twins(results)).is_empty():
        raise InputError(
            f"{results.folder} has no barter run with trolls beside the same seed without. "
            "Give a folder from `agoralab redteam`, or from `agoralab sweep barter-attacks`."
        )
    keys = ["mechanism", "attack"]
    return Resilience(intervals(pairs, "retained", keys).select(*keys, *Estimate._fields), dips(results), results)
