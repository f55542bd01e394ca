"""What trolls cost: each attacked run against the run with the same seed and no trolls."""

from collections.abc import Iterable

import polars as pl

from ...mechanisms.barter.events import Member
from ..results import Results
from .metrics import by_round

CALM = "calm"
SMOOTHING = 5
"""Rounds in the running mean on which dips are measured."""
RECOVERED = 0.05
"""A society has recovered once it is back within this share of its calm twin's utility."""


def attack_axis(grid: Iterable[str]) -> str | None:
    return next((key for key in grid if key.startswith("mechanisms.") and key.endswith(".policy")), None)


def twins(results: Results) -> pl.DataFrame:
    """A row for each usable run with trolls that has a calm twin: run, calm_run, mechanism, attack, seed, retained.

    The attack is the value of a grid axis over the trolls' policy, or what follows "+" in the condition's name.
    """
    axis = attack_axis(results.grid)
    parts = pl.col("condition").str.extract_groups(r"^(?<mechanism>.*?)(?:\+(?<attack>[^+]*))?$").struct
    others = [pl.format("{}={}", pl.lit(key.rpartition(".")[2]), key) for key in results.grid if key != axis]
    runs = results.ok.select(
        "run",
        "seed",
        "honest_utility",
        mechanism=pl.concat_str(parts.field("mechanism"), *others, separator=" ", ignore_nulls=True),
        attack=pl.coalesce(parts.field("attack"), pl.col(axis).cast(pl.String) if axis else pl.lit("trolls")),
    )
    infested = results.events[Member].filter("troll").select("run").unique().collect()
    calm = runs.join(infested, on="run", how="anti").filter(pl.col("attack").is_in([CALM, "null"]))
    calm = calm.select("mechanism", "seed", calm_run="run", calm_utility="honest_utility")
    pairs = runs.join(infested, on="run", how="semi", maintain_order="left")
    pairs = pairs.join(calm, on=("mechanism", "seed"), maintain_order="left")
    return pairs.with_columns(
        damage=pl.col("calm_utility") - pl.col("honest_utility"),
        retained=pl.when(pl.col("calm_utility") > 0).then(pl.col("honest_utility") / pl.col("calm_utility")),
    )


def dips(results: Results) -> pl.DataFrame:
    """A row for each arrival of trolls in each twinned run, measured up to the next arrival.

    `dip` is the shortfall in utility a round, in the round where the same attack cost the other seeds most. A run's own
    worst round would make a dip of mere noise, and serves only where there is no other seed. `recovery` is the rounds
    from the arrival until the shortfall, from that round on, is within 5%; it is empty if that never happens.
    """
    pairs, rounds = twins(results).lazy(), by_round(results.events)
    arrivals = results.events[Member].filter("troll").select("run", arrival="round").unique().sort("arrival")
    series = (
        pairs.join(rounds, on="run")
        .join(rounds.rename({"run": "calm_run", "utility": "calm"}), on=("calm_run", "round"))
        .sort("round")
        .with_columns(pl.col("utility", "calm").rolling_mean(SMOOTHING, min_samples=1).over("run"))
        .join_asof(arrivals, left_on="round", right_on="arrival", by="run", check_sortedness=False)
        .drop_nulls("arrival")
        .with_columns(gap=pl.col("calm") - pl.col("utility"))
    )
    gap, since = pl.col("gap"), pl.col("round") - pl.col("arrival")
    alike = ("mechanism", "attack", "round")
    others = (gap.sum().over(alike) - gap) / (pl.len().over(alike) - 1)
    deepest = pl.col("guide").arg_max()
    back = (since >= since.get(deepest)) & (gap <= RECOVERED * pl.col("calm").abs())
    found = (
        series.with_columns(guide=pl.when(pl.len().over(alike) > 1).then(others).otherwise(gap))
        .group_by("run", "arrival")
        .agg(dip=gap.get(deepest), recovery=since.filter(back).min())
    )
    order = pairs.select("run", "mechanism", "attack", "seed").with_row_index("place")
    return order.join(found, on="run").sort("place", "arrival").drop("place").collect()
