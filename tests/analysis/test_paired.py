"""The intervals and tests of paired differences. benchmarks/bench_evidence.py tries them on many more draws."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from agoralab.analysis.contrasts import Pair, differences


def contrasted(treated, control):
    """A row a study, from two matrices with a row a study and a column a seed."""
    treated, control = np.atleast_2d(treated), np.atleast_2d(control)
    seeds = treated.shape[1]
    runs = pl.DataFrame(np.hstack([treated, control]).T.astype(float), orient="row")
    keys = {"cell": ["b"] * seeds + ["a"] * seeds, "seed": [*range(seeds)] * 2, "status": ["ok"] * 2 * seeds}
    table = runs.hstack(pl.DataFrame(keys))
    return differences(table, table, [Pair("b", "a", "b", "a")], runs.columns)


def rare_change(rng, size):
    level = rng.normal(size=size)
    return level + 3 * (rng.random(size) < 0.1), level, 0.3


def yes_or_no(rng, size):
    return rng.random(size) < 0.9, rng.random(size) < 0.1, 0.8


def long_tail(rng, size):
    level = rng.lognormal(size=size)
    return 2 * level, level, math.exp(0.5)


@pytest.mark.parametrize("outcomes", [rare_change, yes_or_no, long_tail])
def test_intervals_hold_where_students_do_not(outcomes):
    treated, control, truth = outcomes(np.random.default_rng(0), (400, 8))
    found = contrasted(treated, control)
    gaps = treated * 1.0 - control
    half = stats.t.isf(0.025, 7) * stats.sem(gaps, axis=1)
    assert (abs(gaps.mean(1) - truth) <= half).mean() < 0.87
    assert ((found["low"] <= truth) & (truth <= found["high"])).mean() > 0.9


def test_sound_intervals_grow_little_however_far_apart_the_runs_lie():
    rng = np.random.default_rng(1)
    level = rng.integers(1000, 5000, (200, 10))
    for gaps, most in ((rng.normal(50, 1, level.shape), 1.1), (rng.integers(40, 70, level.shape), 1.35)):
        found = contrasted(level + gaps, level)
        assert (found["high"] - found["low"]).mean() < most * 2 * 2.262 * stats.sem(gaps, axis=1).mean()


def test_a_calm_contrast_allows_for_the_upsets_seen_in_another_and_at_most_doubles():
    rng = np.random.default_rng(3)
    size = (10, 400)
    upsets = [rng.normal(size=size) + far * (rng.random(size) < chance) for far, chance in ((8, 0.1), (24, 0.5))]
    runs = pl.DataFrame(np.vstack([np.zeros(size), *upsets]) - 50, orient="row")
    keys = {"cell": np.repeat(["none", "rare", "often"], 10), "seed": [*range(10)] * 3, "status": "ok"}
    table = runs.hstack(pl.DataFrame(keys))
    both = [Pair(cell, "none", cell, "none") for cell in ("rare", "often")]
    alone, beside = (differences(table, table, own, runs.columns).filter(treatment="rare") for own in (both[:1], both))
    covered = [((found["low"] <= 0.8) & (found["high"] >= 0.8)).mean() for found in (alone, beside)]
    assert covered[0] < 0.88 and covered[1] > 0.93
    assert ((beside["high"] - beside["low"]) / (alone["high"] - alone["low"])).max() < 2.001


values = st.sampled_from([0, 1, 1, 2.5, 7]) | st.floats(-100, 100).map(lambda value: round(value, 3))


@given(st.lists(st.tuples(values, values), min_size=2, max_size=12))
def test_an_interval_holds_students_agrees_with_its_test_and_turns_with_its_contrast(pairs):
    treated, control = np.array(pairs).T
    row, turned = (contrasted(*sides).row(0, named=True) for sides in ((treated, control), (control, treated)))
    gaps = treated - control
    half = stats.t.isf(0.025, len(gaps) - 1) * stats.sem(gaps)
    assert row["low"] <= gaps.mean() - half + 1e-6 and gaps.mean() + half - 1e-6 <= row["high"]
    assert (turned["low"], turned["high"]) == pytest.approx((-row["high"], -row["low"]), abs=1e-9)
    assert row["differing"] == (gaps != 0).sum()
    if row["note"] is None:
        assert (row["p"] < 0.05) == (not row["low"] <= 0 <= row["high"])


def test_even_differences_take_students_test_and_the_published_likelihood_ratio():
    gaps = 0.8 + stats.norm.ppf(np.linspace(0.05, 0.95, 12))
    row = contrasted(gaps - 50, np.full(12, -50)).row(0, named=True)
    expected = stats.ttest_1samp(gaps, 0)
    assert (row["low"], row["high"], row["p"]) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    sizes = np.linspace(-3, 4, 141)
    mixed = integrate.trapezoid(stats.nct.pdf(expected.statistic, 11, sizes * 12**0.5) * stats.norm.pdf(sizes), sizes)
    assert row["p_anytime"] == pytest.approx(stats.t.pdf(expected.statistic, 11) / mixed, rel=1e-4)


def test_looking_five_times_fools_p_and_not_p_anytime():
    treated, control = np.random.default_rng(2).normal(size=(2, 300, 40))
    looks = [contrasted(treated[:, :n], control[:, :n]).select("p", "p_anytime") for n in (3, 5, 10, 20, 40)]
    plain, anytime = np.any([look.to_numpy() < 0.05 for look in looks], axis=0).mean(0)
    assert plain > 0.1 and anytime < 0.05
