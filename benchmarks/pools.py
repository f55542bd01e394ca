"""Pools of real runs of every bundled study, for the statistics to be tried on.

Every cell plays at least 20 seeds, and more if the study's POOL_SECONDS of CPU (default 20) allow. With POOLS=FOLDER
the pools are kept there, and played only once. POOL_SEED is their first seed.
"""

import math
import os
import random
import time
from pathlib import Path

from agoralab import Results, load
from agoralab.scenarios.loading.document import bundled
from agoralab.scenarios.running.batch import Run
from agoralab.scenarios.running.runner import Options, execute

SECONDS = float(os.environ.get("POOL_SECONDS", 20))
KEPT = os.environ.get("POOLS") and Path(os.environ["POOLS"]).resolve()
FIRST_SEED = int(os.environ.get("POOL_SEED", 20_000))
"""The method was settled on seeds below 6,000."""
FEWEST_SEEDS, MOST_SEEDS = 20, 300


def studies():
    """Those that have something to contrast, and call no model."""
    loaded = {name: load(name) for name in bundled()}
    return {
        name: study
        for name, study in loaded.items()
        if len(study.cells) > 1 and not any(cell.blueprint.services() for cell in study.cells)
    }


def pool(name, study):
    folder = (KEPT or Path("pools")) / name
    if (folder / "pooled").exists():
        return Results(folder)

    def play(cells, seeds, out, jobs):
        runs = [Run(cell, FIRST_SEED + seed) for seed in range(seeds) for cell in cells]
        return execute(study, runs, out, Options(jobs=jobs))

    cells, seeds, spent = study.cells, 1, 0
    while spent < 1:  # a shorter trial is mostly the opening of its folder
        seeds, start = 2 * seeds, time.process_time()
        play(random.Random(0).sample(cells, 2), seeds, Path("trials") / f"{name}-{seeds}", jobs=1)
        spent = time.process_time() - start
    affordable = math.floor(SECONDS / spent * 2 * seeds / len(cells))
    results = play(cells, max(FEWEST_SEEDS, min(MOST_SEEDS, affordable)), folder, jobs=None)
    (folder / "pooled").touch()
    return results
