"""Each tool through make, the command and Python, on the bundled auction at 30 seeds and at ten times as many."""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import AGORALAB, Figure, timed

from support.providers import SMALL

ROOT = Path(__file__).parents[1]
SEEDS = 30
AUCTION = "double-auction"


def tools(seeds, here, out):
    """For each: the command's words, the call in Python, and make's words if it has a target."""
    width = round(1.2 * (SEEDS / seeds) ** 0.5, 2)
    return {
        "sweep": (
            f"sweep {AUCTION} --seeds {seeds} --out {out}",
            f"sweep({AUCTION!r}, seeds={seeds}, out={out!r})",
            f"sweep SEEDS={seeds} OUT={out}",
        ),
        "sweep --until": (
            f"sweep {AUCTION} --seeds {3 * seeds} --until mean_price={width} --out {out}",
            f"sweep({AUCTION!r}, seeds={3 * seeds}, until={{'mean_price': {width}}}, out={out!r})",
            f"sweep SEEDS={3 * seeds} UNTIL=mean_price={width} OUT={out}",
        ),
        "estimate": (
            f"estimate {AUCTION} --seeds {seeds} --model {SMALL}",
            f"estimate({AUCTION!r}, seeds={seeds}, model={SMALL!r})",
            f"estimate SEEDS={seeds} MODEL={SMALL}",
        ),
        "label": (
            f"label {here} coordination --scorer rules",
            f"label({here!r}, 'coordination', scorer='rules')",
            f"label OUT={here} RUBRIC=coordination SCORER=rules",
        ),
        "plots": (f"plots {here}", f"plots({here!r})", f"plots OUT={here}"),
        "measure": (f"measure {here} --rounds 21-30 --out {out}", f"measure({here!r}, rounds='21-30', out={out!r})"),
        "evasion": (f"evasion {here}", f"evasion({here!r})"),
        "compare": (f"compare {here} {here}", f"compare({here!r}, {here!r})"),
        "fork": (
            f"fork {here} --round 20 --policy seller_1=cheater --out {out}",
            f"fork({here!r}, round=20, policy={{'seller_1': 'cheater'}}, out={out!r})",
        ),
        "probe": (
            f"probe {here} --round 20 --out {out}",
            f"probe({here!r}, round=20, out={out!r})",
        ),
        "replay": (f"replay {here}", f"replay({here!r})"),
    }


def seconds_by_tool(seeds):
    """Every try has a fresh copy of the study, so that none finds its work done."""
    with tempfile.TemporaryDirectory() as scratch:
        study, here, out = (f"{scratch}/{name}" for name in ("study", "here", "out"))
        timed(AGORALAB, "sweep", AUCTION, "--seeds", seeds, "--out", study)

        def afresh(*command):
            for folder in (here, out):
                shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(study, here)
            return timed(*command).seconds

        return {
            name: (
                afresh(AGORALAB, *words.split()),
                afresh(sys.executable, "-c", f"import agoralab; agoralab.{call}"),
                *(afresh("make", "-C", ROOT, *each.split()) for each in made),
            )
            for name, (words, call, *made) in tools(seeds, here, out).items()
        }


def measure():
    small, large = seconds_by_tool(SEEDS), seconds_by_tool(10 * SEEDS)
    for name in small:
        texts = (", ".join(f"{took:.1f}" for took in size[name]) for size in (small, large))
        detail = "command, Python, make: {} s, then {} s".format(*texts)
        yield Figure(f"{name}: time at ten times the seeds", large[name][0] / small[name][0], at_most=13, detail=detail)
