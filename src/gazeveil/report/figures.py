"""The reports' figures, as SVG. Series differ by marker as well as by colour."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from gazeveil.attacks.identity import Identification
from gazeveil.core.estimate import Estimate
from gazeveil.core.guarantee import LEVELS
from gazeveil.explain.shapley import Ranking
from gazeveil.privacy.policies import PolicyName
from gazeveil.report.findings import Cohort, Row, StudyFindings
from gazeveil.report.rendering import BLUE, chance_line, new_figure, svg

# Okabe and Ito's palette, which people with any colour vision can tell apart.
_SERIES = (("#222222", "D"), ("#56B4E9", "s"), ("#D55E00", "^"), ("#009E73", "v"), ("#0072B2", "o"))
_POLICIES: tuple[PolicyName, ...] = ("none", "uniform", "selective", "focused", "answer")
_MOST_BARS = 20


def _spans(rates: Sequence[Estimate]) -> list[list[float]]:
    return [[rate.value - rate.low for rate in rates], [rate.high - rate.value for rate in rates]]


def _short(name: str) -> str:
    return name if len(name) <= 36 else name[:35] + "…"


@svg
def tradeoff(findings: StudyFindings, model: str) -> Figure:
    figure = new_figure(4.2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    widest = 0.0
    for axes, private in zip(panels, (False, True), strict=True):
        for policy, (colour, marker) in zip(_POLICIES, _SERIES, strict=True):
            rows = [findings.row(model, private, policy, e) for e in ([None] if policy == "none" else LEVELS.values())]
            rates, accuracies = ([row.identification.rate for row in rows], [row.accuracy.balanced for row in rows])
            x, y = [rate.value for rate in rates], [accuracy.value for accuracy in accuracies]
            axes.errorbar(x[:1], y[:1], _spans(accuracies[:1]), _spans(rates[:1]), "none", ecolor=colour, alpha=0.35)
            axes.plot(x, y, color=colour, linewidth=1, alpha=0.7)
            axes.scatter(
                x, y, [70, 34, 14][: len(x)], colour, marker=marker, zorder=3, label=None if private else policy
            )
            widest = max(widest, *(rate.high for rate in rates))
        chance_line(axes, accuracies[0].chance)
        chance_line(axes, rates[0].chance, vertical=True)
        axes.set(
            xlabel="Re-identification rate (lower is safer)",
            title="Private model" if private else "Model without privacy",
        )
    panels[0].set(ylabel="Balanced accuracy", ylim=(0, 1.03), xlim=(-0.02 * widest, 1.05 * widest))
    figure.legend(loc="outside lower center", ncols=5, markerscale=1.1)
    return figure


@svg
def shapley(columns: Sequence[str], ranking: Ranking) -> Figure:
    shown = ranking.order[:_MOST_BARS]
    figure = new_figure(0.9 + 0.21 * len(shown))
    axes = figure.subplots()
    top = np.isin(shown, ranking.top_quarter)
    for chosen, colour, name in ((top, BLUE, "top quarter"), (~top, "#c5c9d0", "the rest")):
        if chosen.any():
            values, errors = ranking.importance[shown[chosen]], 1.96 * ranking.errors[shown[chosen]]
            axes.barh(
                np.flatnonzero(chosen), values, xerr=errors, color=colour, label=name, error_kw={"linewidth": 0.8}
            )
    axes.set_yticks(range(len(shown)), [_short(columns[place]) for place in shown])
    axes.set(xlabel="Mean absolute Shapley value, summed over class probabilities", ylim=(len(shown) - 0.4, -0.6))
    axes.legend(loc="lower right")
    return figure


@svg
def confusion(rows: Mapping[str, Row], classes: Sequence[str]) -> Figure:
    figure = new_figure(min(7, 2.6 + 0.3 * len(classes)))
    names = [textwrap.fill(_short(name), 14) for name in classes]
    panels = figure.subplots(1, len(rows), sharey=True, squeeze=False)[0]
    for axes, (title, row) in zip(panels, rows.items(), strict=True):
        counts = row.accuracy.counts.sum(axis=0)
        shares = counts / counts.sum(axis=1, keepdims=True)
        axes.pcolormesh(*[np.arange(len(classes))] * 2, shares, cmap="Blues", vmin=0, vmax=1)
        for (true, answered), share in np.ndenumerate(shares if len(classes) <= 8 else np.empty((0, 0))):
            axes.text(
                answered, true, f"{share:.0%}", ha="center", va="center", color="white" if share > 0.55 else "black"
            )
        axes.set_xticks(range(len(classes)), names, rotation=90 if len(classes) > 4 else 0, fontsize=8.5)
        axes.set_yticks(range(len(classes)), names, fontsize=8.5)
        axes.set(title=title, xlabel="Answer", ylim=(len(classes) - 0.5, -0.5))
    panels[0].set_ylabel("True class")
    return figure


@svg
def accuracy_by_epsilon(findings: StudyFindings) -> Figure:
    figure = new_figure(3.1)
    axes = figure.subplots()
    for place, model in enumerate(findings.models):
        rows = [row for row in findings.rows if (row.model, row.policy) == (model, "none")]
        rows.sort(key=lambda row: row.model_epsilon or np.inf)
        rates, (colour, marker) = [row.accuracy.balanced for row in rows], _SERIES[-1 - place]
        x = np.arange(len(rows)) + 0.08 * (place - (len(findings.models) - 1) / 2)
        axes.errorbar(
            x, [rate.value for rate in rates], _spans(rates), marker=marker, color=colour, label=model, linewidth=1.2
        )
    axes.set_xticks(
        range(len(rows)), [f"ε = {row.model_epsilon:g}" if row.model_epsilon else "not private" for row in rows]
    )
    chance_line(axes, rates[0].chance)
    axes.set(xlabel=f"The model's budget, per {findings.unit}", ylabel="Balanced accuracy", ylim=(0, 1.03))
    figure.legend(loc="outside right upper")
    return figure


@svg
def growth(cohort: Cohort, curves: Mapping[str, Identification]) -> Figure:
    figure = new_figure(3.1)
    axes = figure.subplots()
    unit = cohort.windowing.window_s if cohort.windowing else 1
    for (name, found), (colour, marker) in zip(curves.items(), _SERIES, strict=False):
        x, rates = [windows * unit for windows in found.growth], list(found.growth.values())
        axes.plot(x, [rate.value for rate in rates], marker=marker, color=colour, label=name, linewidth=1.2)
        axes.fill_between(x, [r.low for r in rates], [r.high for r in rates], color=colour, alpha=0.1, linewidth=0)
    chance_line(axes, cohort.identification.rate.chance)
    axes.set(
        xscale="log",
        xlabel="Seconds observed" if cohort.windowing else "Rows observed",
        ylabel="Re-identification rate",
        ylim=(0, 1.03),
    )
    axes.set_xticks(x, [f"{value:g}" for value in x])
    axes.minorticks_off()
    figure.legend(loc="outside right upper")
    return figure


@svg
def carriers(rates: Mapping[str, Estimate]) -> Figure:
    names = list(rates)[:_MOST_BARS]
    shown = [rates[name] for name in names]
    figure = new_figure(0.9 + 0.24 * len(names))
    axes = figure.subplots()
    axes.barh(
        range(len(names)), [rate.value for rate in shown], xerr=_spans(shown), color=BLUE, error_kw={"linewidth": 0.8}
    )
    axes.set_yticks(range(len(names)), list(map(_short, names)))
    axes.axvline(shown[0].chance, color="black", linestyle=":", linewidth=1)
    axes.set(xlabel="Re-identification rate from this alone", xlim=(0, 1), ylim=(len(names) - 0.4, -0.6))
    return figure
