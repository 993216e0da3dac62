"""The figures of `protect`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from gazeveil.attention.heatmaps import Grid
from gazeveil.core.arrays import Floats
from gazeveil.report.protection import UNITS, Exposure, Trial
from gazeveil.report.rendering import COLOURS, MARKERS, chance_line, new_figure, svg

_COLOURS = (*COLOURS, "#6b6f76")


def _accuracy(exposure: Exposure) -> float | None:
    return exposure.accuracy.value if exposure.accuracy else None


@svg
def costs(raw: Exposure, trials: Sequence[Trial]) -> Figure:
    """Identity against each cost that was measured. A line joins a mechanism's levels, and its markers grow."""
    measured = [(trial.mechanism, trial.exposure) for trial in trials if trial.exposure]
    unit = next((UNITS[each.fidelity.gaze_unit] for _, each in measured if each.fidelity.gaze_unit), "")
    axes_of: dict[str, tuple[Callable[[Exposure], float | None], float | None]] = {
        f"Median gaze error ({unit.strip()})": (lambda each: each.fidelity.gaze_error, 0),
        "Lag (s)": (lambda each: each.fidelity.lag_s, 0),
        "Correlation with the raw pupil": (lambda each: each.fidelity.pupil_correlation, 1),
        "Dwell time in the wrong area": (lambda each: each.fidelity.dwell_error, 0),
        "Selections missed or false": (lambda each: each.fidelity.selection_errors, 0),
        "Foveation misses": (lambda each: each.fidelity.foveation_misses, 0),
        "Heat-map correlation": (lambda each: each.fidelity.heat_map_similarity, 1),
        "Task accuracy, balanced": (_accuracy, _accuracy(raw)),
    }
    axes_of = {name: way for name, way in axes_of.items() if any(way[0](each) is not None for _, each in measured)}
    rows = max(1, -(-len(axes_of) // 2))
    figure, handles = new_figure(3 * rows + 1), dict[str, Artist]()
    for place, (title, (cost, untouched)) in enumerate(axes_of.items(), 1):
        axes = figure.add_subplot(rows, min(2, len(axes_of)), place)
        handles["raw data"] = axes.scatter([untouched or 0], [raw.identification.rate.value], 110, "k", marker="*")
        names = dict.fromkeys(name for name, _ in measured)
        for name, colour, marker in zip(names, cycle(_COLOURS), cycle(MARKERS), strict=False):
            own = [
                (at, each.identification.rate.value)
                for n, each in measured
                if n == name and (at := cost(each)) is not None
            ]
            if own:
                width = 2.6 if name == "veil" else 0.9
                x, y = zip(*own, strict=True)
                (handles[name],) = axes.plot(x, y, color=colour, lw=width, marker=marker, ms=3.5)
                axes.scatter(x, y, [14, 32, 62][: len(own)], colour, marker=marker)
        chance_line(axes, raw.identification.rate.chance)
        if "gaze error" in title:
            # One mechanism's error may be ten times the others'.
            axes.set_xscale("function", functions=(np.cbrt, lambda root: root**3))
            axes.set_xlim(left=0)
            ticks = np.outer(10.0 ** np.arange(-3, 4), [1, 2, 5]).ravel()
            axes.xaxis.set_major_locator(FixedLocator([0, *ticks[ticks > axes.get_xlim()[1] / 200]]))
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel=title, ylabel="Re-identification rate", ylim=(0, None))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=6, markerscale=1.3)
    return figure


@svg
def heat_maps(maps: Mapping[str, Floats], grid: Grid, names: Sequence[str]) -> Figure:
    columns = min(2, len(maps))
    figure = new_figure(5 / columns * -(-len(maps) // columns))
    for place, (title, density) in enumerate(maps.items(), 1):
        axes = figure.add_subplot(-(-len(maps) // columns), columns, place)
        picture = axes.imshow(density, "magma", origin="lower", extent=grid.extent, vmin=0, aspect="auto")
        axes.set(title=title[:60], xlabel=names[0], ylabel=names[1])
        if not grid.spherical:
            axes.invert_yaxis()
        figure.colorbar(picture, label="Times an even spread")
    return figure
