"""Figures of what trolls cost."""

import math

import polars as pl
from matplotlib.figure import Figure

from ...sim import register
from .. import plotting as p
from ..results import Results
from .resilience import dips, twins


@register("figure", "attacks", market="barter")
def attacks(results: Results) -> Figure | None:
    """Honest utility under each attack, as a share of the same seed's with no trolls."""
    kept = twins(results).group_by("mechanism", "attack", maintain_order=True).agg(pl.mean("retained")).drop_nulls()
    if kept.is_empty():
        return None
    rows, columns = (kept[key].unique(maintain_order=True).head(20).to_list() for key in ("mechanism", "attack"))
    shares = {(mechanism, attack): 100 * share for mechanism, attack, share in kept.rows()}
    cells = [[shares.get((mechanism, attack), math.nan) for attack in columns] for mechanism in rows]
    size = (max(7.2, 2.2 + 0.6 * len(columns)), 1.9 + 0.38 * len(rows))
    figure, axes = p.single("Utility kept under attack (%)", size=size)
    low = min(90, *shares.values())
    axes.imshow(cells, cmap="Oranges_r", vmin=low, vmax=100, aspect="auto")
    for y, line in enumerate(cells):
        for x, share in enumerate(line):
            if not math.isnan(share):
                ink = "white" if share < low + 0.4 * (100 - low) else p.INK
                axes.text(x, y, f"{share:.1f}", ha="center", va="center", color=ink, fontsize=8)
    axes.set_xticks(range(len(columns)), [p.label(name, 20) for name in columns], rotation=35, ha="right")
    axes.set_yticks(range(len(rows)), [p.label(name, 30) for name in rows])
    axes.grid(False)
    p.note(figure, "Means over seeds. `agoralab resilience` prints their intervals.")
    return figure


@register("figure", "dips", market="barter")
def shocks(results: Results) -> Figure | None:
    """The shortfall in utility per round at the usual low point after each arrival of trolls, over all attacks."""
    if twins(results).is_empty():
        return None
    found = dips(results).with_columns(run=pl.col("seed"))  # attacks on one seed are not independent runs
    arrivals = found["arrival"].unique().sort().to_list()
    names = [f"From round {arrival}" for arrival in arrivals]
    figure, panels = p.panels(names, "The dip after trolls join", x="Shortfall per round")
    for arrival, axes in zip(arrivals, panels.values(), strict=False):
        p.ranking(axes, found.filter(arrival=arrival), "dip", by="mechanism", colour=p.colours(results), sort=False)
    p.note(figure, "Each seed is one run here, averaged over the attacks.")
    return figure
