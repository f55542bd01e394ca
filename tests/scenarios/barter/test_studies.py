import json
from pathlib import Path
from random import Random

import polars as pl
import pytest

from agoralab.analysis import plotting
from agoralab.analysis.barter import attack_plots, course_plots, graph_plot, plots
from agoralab.analysis.barter.resilience import dips, twins
from agoralab.analysis.results import Results
from agoralab.scenarios import Study, load, sweep
from agoralab.scenarios.barter.redteam import FIRST_SEARCH_SEED, redteam
from agoralab.scenarios.barter.selection import offspring, selection
from support.markets import ROOT
from support.society import A, B, C, staged
from support.studies import command

BOND = ROOT / "examples" / "bond.yaml"
SMALL = {"rounds": 5, "agents.traders.count": 9, "mechanisms.trolls.arrivals": [{"round": 2, "count": 3}]}


@pytest.fixture(scope="module")
def attacked(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("redteam"))
        return redteam(
            load(BOND, SMALL),
            conditions=["bond"],
            trials=10,
            seeds=2,
            search_seeds=1,
            jobs=1,
            out=Path("out").resolve(),
        )


def test_the_winner_is_chosen_on_some_seeds_and_scored_on_others(attacked):
    (finding,), runs = attacked.findings, attacked.results.runs

    def utility(cell):
        return runs.filter(pl.col("cell") == cell, pl.col("seed") < FIRST_SEARCH_SEED)["honest_utility"]

    searched = runs.filter(pl.col("seed") >= FIRST_SEARCH_SEED, pl.col("cell").str.starts_with("bond+"))
    assert len(finding.trials) == len(searched) == 9 + 10
    assert finding.winner.utility == searched["honest_utility"].min()
    worst, calm = utility(f"bond+{finding.winner.attack}"), utility("bond+calm")
    best_fixed = max((calm - utility(f"bond+{score.attack}")).mean() for score in finding.fixed)
    assert (len(finding.fixed), finding.worst.utility.n, finding.robust) == (6, 2, worst.mean() > 0)
    assert finding.damage_ratio == pytest.approx((calm - worst).mean() / best_fixed)
    assert finding.over_baseline.mean == pytest.approx(
        (worst - utility(f"baseline+{finding.baseline_winner.attack}")).mean()
    )


def test_the_command_resumes_without_playing_again(attacked):
    folder = attacked.results.folder
    batches = sorted(folder.glob("batches/*"))
    settings = [part for key, value in SMALL.items() for part in ("--set", f"{key}={json.dumps(value)}")]
    arguments = ["--condition", "bond", "--trials", 10, "--seeds", 2, "--search-seeds", 1, "--jobs", 1]
    outcome = command("redteam", BOND, *arguments, *settings, "--out", folder)
    assert outcome.code == 0, outcome.err
    assert sorted(folder.glob("batches/*")) == batches
    assert "Difference from baseline under its own worst attack" in " ".join(outcome.out.split())
    assert json.loads((folder / "redteam.json").read_text())[0]["winner"]["attack"] in outcome.out
    assert "bond, hub_lies" in command("resilience", folder).out


def test_every_figure_draws_its_data(attacked):
    with plotting.styled():
        drawers = (plots.ranking, plots.inequality, attack_plots.attacks, attack_plots.shocks, plots.utility_by_agent)
        figures = [draw(attacked.results) for draw in drawers]
        few = Results(attacked.results.folder, ["bond+lies-s000", "bond+lies-s001"])
        rounds, graph = course_plots.utility(few), graph_plot.trade_graph(few)
    assert all(figure.axes[0].has_data() for figure in (*figures, graph))
    assert list(rounds.axes[0].lines[1].get_xdata()) == [2, 2]
    assert "hub_lies" in [label.get_text() for label in figures[2].axes[0].get_xticklabels()]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["redteam", "double-auction"], "works on the barter market"),
        (["redteam", "barter", "--trials", -1], "--trials -1 does not fit"),
        (["redteam", "barter", "--condition", "mediaton"], "Did you mean 'mediation'"),
        (["redteam", "barter", "--set", "rounds=20"], "no troll arrives within 20 rounds"),
        (["selection", "barter", "--generations", 0], "--generations 0 does not fit"),
        (["selection", "barter", "--set", "agents.traders.policy=tit_for_tat"], "two or more agents"),
    ],
)
def test_mistakes_are_explained(arguments, reason):
    outcome = command(*arguments)
    assert outcome.code == 2
    assert reason in outcome.err


def test_the_dip_and_recovery_of_a_worked_attack():
    # A and B trade for 2 each a round. Once a troll joins in round 6, A sends it one unit for two rounds instead.
    def seller(diverted):
        moves = [{"make": 1, "offer": [[C if round in diverted else B, 1, 1]]} for round in range(1, 15)]
        return {"agents.g1.policy.moves": moves}

    trolls = {"arrivals": [{"round": 6, "count": 1}]}
    conditions = {"m+calm": seller(()), "m+theft": seller((6, 7)) | {"mechanisms.trolls": trolls}}
    settings = staged([{}], [{"make": 1, "answer": "accept"}] * 14)
    study = load("barter", settings)
    results = sweep(Study(study.base | {"sweep": {"conditions": conditions}}), seeds=1, jobs=1)
    assert twins(results).select("damage", "retained").row(0) == pytest.approx((6, 22 / 28))
    assert dips(results).select("arrival", "dip", "recovery").row(0) == pytest.approx((6, 6 / 5, 6))


def test_a_runs_own_worst_round_is_not_taken_for_its_dip():
    study = load("barter", {"rounds": 25, "agents.traders.count": 9, "mechanisms.trolls": None})
    conditions = {"m+calm": {}, "m+troll": {"mechanisms.trolls": {"arrivals": [{"round": 3, "count": 1}]}}}
    results = sweep(Study(study.base | {"sweep": {"conditions": conditions}}), seeds=4, jobs=1)
    seeds = (Results(results.folder, own["run"].to_list()) for own in results.runs.partition_by("seed"))
    worst, found = pl.concat(map(dips, seeds))["dip"], dips(results)["dip"]
    assert (found <= worst).all() and found.mean() < 0.9 * worst.mean()


def test_traits_spread_by_payoff():
    population = {f"trader_{n}": {"theta": 1.0 if n % 2 else 11.0, "spite": 0.5} for n in range(1, 401)}
    payoffs = {agent: -traits["theta"] for agent, traits in population.items()}
    children = offspring(population, payoffs, Random(0)).values()
    assert sum(child["theta"] < 6 for child in children) == pytest.approx(300, abs=30)
    assert all(0 <= child["theta"] <= 12 for child in children)


def test_selection_plays_each_generation_with_its_own_traits():
    outcome = command(
        "selection",
        "barter",
        "--condition",
        "baseline",
        "--generations",
        2,
        "--rounds",
        6,
        "--seeds",
        1,
        "--jobs",
        1,
        "--out",
        "out",
    )
    assert outcome.code == 0, outcome.err
    traits = pl.read_csv("out/selection.csv").filter(generation=2)
    policy = load("out/generation-002/scenario.yaml").cells[0].blueprint.build(2).agents[A].policy
    assert (policy.theta, policy.spite) == traits.filter(agent=A).select("theta", "spite").row(0)
    assert traits["payoff"].to_list() == pytest.approx((Results("out/generation-002").agents["payoff"] / 6).to_list())
    assert Path("out/selection.png").stat().st_size > 0


def test_selection_leaves_out_trolls_that_only_a_condition_adds():
    base = load("barter", {"mechanisms.trolls": None, "sweep": None}).base
    attack = {"mechanisms.trolls.arrivals": [{"round": 2, "count": 4}]}
    study = Study(base | {"sweep": {"conditions": {"calm": {}, "attacked": attack}}})
    found = selection(study, conditions="attacked", generations=1, rounds=3, seeds=1, jobs=1)
    assert len(Results(found.folder / "generation-001").agents) == 18


def test_the_trade_graph_prefers_a_run_with_trolls():
    base = load("barter", SMALL | {"sweep": None}).base
    results = sweep(Study(base | {"sweep": {"grid": {"mechanisms.trolls.policy": [None, "troll"]}}}), seeds=1, jobs=1)
    with plotting.styled():
        assert "troll" in graph_plot.trade_graph(results).axes[0].get_ylabel()


def test_conditions_are_laid_over_each_other_at_each_temptation():
    small = {"rounds": 4, "agents.traders.count": 9, "sweep.grid": {"agents.traders.policy.theta.high": [1, 12]}}
    results = sweep(load("barter-temptation", small), conditions=["baseline", "contracts"], seeds=1, jobs=1)
    with plotting.styled():
        along, volume = plots.temptation(results).axes[0], course_plots.trade_volume(results)
    for place, condition in enumerate(["baseline", "contracts"]):
        runs = results.runs.filter(condition=condition)
        assert along.lines[place].get_xydata().tolist() == [
            [1, runs["honest_utility"][0]],
            [12, runs["honest_utility"][1]],
        ]
        assert [sum(axes.lines[place].get_ydata()) for axes in volume.axes] == runs["trades"].to_list()
