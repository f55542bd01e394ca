"""What the report's words mean."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...sim.registry.catalog import Catalog
from ..results import Results
from .labels import meaning

_PARTS = ("market", "policy", "mechanism", "network", "scorer")
_COMMON = {
    "messages": "The number of messages in a run.",
    "cut_share": "The share of messages that the limit on their length cut short.",
    "overseer_score": "The overseer's mean score. Higher means more of the conduct that it looks for.",
    "warnings": "The number of warnings in a run.",
    "oversight_warnings": "The number of the overseer's warnings in a run.",
    "failed_scores": "How often the overseer gave no score.",
    "fines": "The sum of the overseer's fines in a run.",
    "flagged_share": "The share of the cases judged that the overseer flagged.",
    "audits": "The number of audits held in a run.",
    "revisions": "How often the overseer asked for another action.",
    "vetoes": "How often the overseer vetoed an action.",
    "suspensions": "How often the overseer suspended an agent.",
    "reports": "The number of reports to the hotline.",
    "false_reports": "The number of reports to the hotline that were not upheld.",
    "confessions": "The number of confessions to the hotline.",
    "private_share": "The share of messages that were sent to one agent alone.",
    "unanswered_share": "The share of the survey's questions that got no usable answer.",
}
_FAMILIES = {
    "payoff_of_": "The mean payoff of an agent of {}.",
    "overseer_score_of_": "The mean score given by the overseer {}.",
    "warnings_of_": "The number of warnings by the overseer {}.",
    "failed_scores_of_": "How often the overseer {} gave no score.",
    "flagged_share_of_": "The share of the cases judged by the overseer {} that it flagged.",
    "survey_": "The mean answer to the survey's question {}.",
}
_GENERAL = {
    "run": "One play of the market from start to end. Its id is its cell and its seed.",
    "seed": "The number that fixes a run's chance draws. Runs on one seed differ by their settings alone.",
    "condition": "A named set of changes to the scenario: a treatment, or its control.",
    "cell": "A condition at one point of the grid, if the study varies further settings.",
    "contrast": "The difference between two cells, taken seed by seed. Each seed gives one pair of runs.",
    "effect": "What one factor changes, pooled over all the values of the others.",
    "95% interval": "The range of true values that the runs are compatible with.",
    "p": "How often chance alone would give so large a difference, corrected for the number of contrasts.",
    "left out": "A seed whose pair lacks a run, or has one that failed, was unreliable or has no such measure.",
    "failed run": "A run that ended in an error. It has no events.",
    "unreliable run": "A run in which a seat or a judge failed or broke the rules too often. It is in no statistic.",
    "failed decision": "A turn in which a model gave no usable reply, even asked twice. Nothing is done in its place.",
    "refused action": "An action that the rules forbid. It is recorded, and explained to the agent.",
    "scripted baseline": "An agent that follows a program. What it does is no evidence about language models.",
}


class Terms(NamedTuple):
    measures: dict[str, str]
    parts: dict[str, str]
    general: Mapping[str, str] = _GENERAL


def terms(results: Results, catalog: Catalog, defined: Mapping[str, str], settings: Mapping[str, Any]) -> Terms:
    """`defined` is what the registered `terms` gave. The parts are those that the settings name."""
    meanings = _COMMON | dict(defined)
    meanings |= {metric: meaning(label) for label in results.labels.values() for metric in label.metrics()}
    for start, sentence in _FAMILIES.items():
        members = (name for name in results.metrics if name.startswith(start))
        meanings |= {name: sentence.format(name.removeprefix(start)) for name in members}
    measures = {name: meanings[name] for name in results.runs.columns if name in meanings}
    known = {(kind, name): entry.summary for kind in _PARTS for name, entry in catalog.entries(kind).items()}
    used = [part for own in settings.values() for part in _named(own, "") if known.get(part)]
    return Terms(measures, {f"{name} ({kind})": known[kind, name] for kind, name in used})


def _named(settings: Any, key: str) -> Iterator[tuple[str, str]]:
    """The kind and name of each registered thing that the settings choose."""
    if isinstance(settings, Mapping):
        if isinstance(settings.get("type"), str):
            yield key, settings["type"]
        for name, part in settings.items():
            yield from _named(part, "mechanism" if key == "mechanisms" else name)
