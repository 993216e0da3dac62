"""The figures of `analyze`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, NullFormatter

from gazeveil.attention.areas import Area, Ball, Box
from gazeveil.attention.heatmaps import Extent, Grid
from gazeveil.attention.scanpaths import Scanpath
from gazeveil.attention.zones import ZONES
from gazeveil.core import frames
from gazeveil.core.arrays import Floats, Ints
from gazeveil.report.rendering import COLOURS, GREY, MARKERS, chance_line, new_figure, svg

_COLOURS = (*COLOURS, "#222222")
#: How much a figure of scan paths shows.
PEOPLE, FIXATIONS = 3, 25
FEWEST_SACCADES = 10
_MOST_AREAS = 12
_HALO = [withStroke(linewidth=2.5, foreground="white")]


@dataclass(frozen=True, eq=False)
class Panel:
    """Where one group looked."""

    group: str
    density: Floats
    #: A scan path of each person.
    paths: Mapping[str, Scanpath]
    picture: Ints | None
    areas: Sequence[Area]


def _styles(groups: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for group, colour, marker in zip(groups, cycle(_COLOURS), cycle(MARKERS), strict=False):
        # Matplotlib leaves a label that starts with an underscore out of the legend.
        yield group, {"color": colour, "marker": marker, "label": " " + group[:40]}


def _legend(figure: Figure, axes: Axes) -> None:
    if len(axes.get_legend_handles_labels()[0]) > 1:
        figure.legend(loc="outside right upper")


def _facets(names: Sequence[str], most_columns: int, height: float) -> tuple[Figure, list[Axes]]:
    """`height` is that of a panel which has the whole width."""
    rows = -(-len(names) // most_columns)
    columns = -(-len(names) // rows)
    figure = new_figure(rows * (height / columns + 0.75))
    titles = [name[: 80 // columns] if len(names) > 1 else "" for name in names]
    return figure, [figure.add_subplot(rows, columns, place, title=title) for place, title in enumerate(titles, 1)]


@svg
def main_sequence(events: pl.DataFrame, groups: Sequence[str], unit: str, sign: str) -> Figure:
    amplitude, speed = pl.col(f"amplitude_{unit}"), pl.col(f"peak_speed_{unit}_s")
    saccades = events.filter(amplitude > 0, speed > 0, event="saccade").select("group", x=amplitude, y=speed)
    figure = new_figure(4)
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel=f"Amplitude ({sign})", ylabel=f"Peak speed ({sign}/s)")
    x, y = saccades.gather_every(len(saccades) // 20_000 + 1).select("x", "y").to_numpy().T
    axes.scatter(x, y, 7, GREY, alpha=min(0.8, 12 / (len(x) + 1) ** 0.5), linewidths=0, rasterized=True)
    for group, style in _styles(groups):
        bands = saccades.filter(group=group).group_by(band=(pl.col("x").log10() * 6).floor())
        medians = bands.agg(pl.col("x", "y").median(), pl.len()).filter(pl.col("len") >= FEWEST_SACCADES).sort("x")
        axes.plot(medians["x"], medians["y"], ms=4, **style)
    axes.set(xlim=(x.min() / 2, x.max() * 2), ylim=(y.min() / 2, y.max() * 2))
    for axis, values in ((axes.xaxis, x), (axes.yaxis, y)):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 1000 * values.min() else (1,)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    _legend(figure, axes)
    return figure


def _around(left: float, right: float, low: float, high: float) -> Extent:
    """A part of the sphere with a margin, twice as wide as high. Its yaw may run past the seam."""
    half = min(90, 0.65 * max((right - left) / 2, high - low) + 2)
    across, up = (left + right) / 2, float(np.clip((low + high) / 2, half - 90, 90 - half))
    return across - 2 * half, across + 2 * half, up - half, up + half


def _scene(axes: Axes, panel: Panel, grid: Grid, unit: str, view: Extent) -> None:
    """The stimulus, and the outlines of the areas that lie still on it."""
    left, right, low, high = view
    if panel.picture is not None:
        whole = grid.extent if grid.spherical else (*grid.extent[:2], grid.extent[3], grid.extent[2])
        axes.imshow(panel.picture, extent=whole, aspect="auto", alpha=0.75)
    x, y = np.meshgrid(np.linspace(left, right, 400), np.linspace(low, high, 300))
    for area in panel.areas[: 4 * _MOST_AREAS]:
        if isinstance(area, Ball | Box) or area.path or getattr(area, "frame", "") == "head":
            continue
        inside = area.holds(x, y, -np.inf if area.start_s is None else area.start_s)
        if inside.any() and not inside.all():
            axes.contour(x, y, inside, [0.5], colors="#222222", linewidths=0.8, zorder=3)
            top = np.flatnonzero(inside.any(axis=1))[-1 if grid.spherical else 0]
            spot = np.quantile(x[top, inside[top]], 0.5, method="lower"), y[top, 0]
            axes.text(*spot, area.name[:20], size=8, ha="center", va="top", path_effects=_HALO, zorder=6)
    axes.set(xlim=(left, right), ylim=(low, high) if grid.spherical else (high, low), autoscale_on=False)
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})", box_aspect=_ratio(panel, grid, unit))
    axes.spines[:].set_visible(True)
    if grid.spherical:
        axes.set(xlabel="Yaw (°)", ylabel="Pitch (°)")
        axes.xaxis.set_major_formatter(lambda yaw, _: f"{yaw - 360 * round(yaw / 360):g}".replace("-", "−"))


def _ratio(panel: Panel, grid: Grid, unit: str) -> float:
    """Height over width."""
    rows, columns = panel.picture.shape[:2] if panel.picture is not None and unit == "norm" else grid.shape
    return float(np.clip(rows / columns, 0.2, 3))


def _scene_facets(panels: Sequence[Panel], grid: Grid, unit: str) -> tuple[Figure, list[Axes]]:
    height = min(7.4 * _ratio(panels[0], grid, unit), 7 if len(panels) > 1 else 5.5)
    return _facets([panel.group for panel in panels], 2 if len(panels) <= 8 else 3, height)


@svg
def heat_maps(panels: Sequence[Panel], grid: Grid, unit: str) -> Figure:
    (figure, facets), view = _scene_facets(panels, grid, unit), grid.extent
    if grid.spherical and all(panel.picture is None for panel in panels):
        mass = np.mean([panel.density * grid.areas for panel in panels], axis=0)
        ends = [np.interp([0.003, 0.997], mass.sum(axis=axis).cumsum(), grid.centres[axis]) for axis in (0, 1)]
        near = _around(*ends[0], *ends[1])
        view = near if near[0] > -180 and near[1] < 180 else view
    scale, colours = PowerNorm(0.5, 0, max(panel.density.max() for panel in panels)), mpl.colormaps["YlOrRd"]
    for axes, panel in zip(facets, panels, strict=True):
        _scene(axes, panel, grid, unit, view)
        levels = np.asarray(scale(panel.density))
        layer = colours(levels)
        # Where nobody looked, the stimulus shows through.
        layer[..., 3] = np.minimum(levels * 4, 1 if panel.picture is None else 0.8)
        axes.imshow(layer, origin="lower", extent=grid.extent, aspect="auto", interpolation="bilinear", zorder=2)
    key = mpl.cm.ScalarMappable(scale, colours)
    figure.colorbar(key, ax=facets, label="Times an even spread", shrink=min(0.9, 3 / figure.get_figheight()))
    return figure


@svg
def scan_paths(panels: Sequence[Panel], grid: Grid, unit: str) -> Figure:
    figure, facets = _scene_facets(panels, grid, unit)
    for axes, panel in zip(facets, panels, strict=True):
        paths = {person: panel.paths[person][:FIXATIONS] for person in sorted(panel.paths)[:PEOPLE]}
        view, middle = grid.extent, 0.0
        if grid.spherical and panel.picture is None and paths:
            yaw, pitch = np.vstack([path.points for path in paths.values()]).T
            middle = float(np.angle(np.exp(1j * np.radians(yaw)).sum(), deg=True))
            yaw = middle + frames.wrap_deg(yaw - middle)
            view = _around(yaw.min(), yaw.max(), pitch.min(), pitch.max())
            middle = (view[0] + view[1]) / 2
        _scene(axes, panel, grid, unit, view)
        for person, style in _styles(list(paths)):
            path = paths[person]
            x = middle + frames.wrap_deg(path.x - middle) if grid.spherical else path.x
            # A step across the seam leaves by one edge and comes in by the other.
            line = np.unwrap(x, period=360) if grid.spherical else x
            for turn in np.unique((line - x).round()):
                axes.plot(line - turn, path.y, color=style["color"], lw=0.9, zorder=4)
            sizes = 8 + 60 * np.minimum(path.duration_s, 2)
            axes.scatter(x, path.y, sizes, alpha=0.7, edgecolors="white", linewidths=0.5, zorder=5, **style)
            axes.scatter(x[:1], path.y[:1], sizes[:1] + 60, facecolors="none", edgecolors="black", zorder=5)
        if len(paths) > 1:
            axes.legend(fontsize=8, ncols=PEOPLE, frameon=True, columnspacing=0.5, handletextpad=0, borderpad=0.2)
    return figure


def _matrix(axes: Axes, values: Floats, texts: Sequence[str], most: float) -> None:
    axes.pcolormesh(values, cmap="Blues", vmin=0, vmax=most, edgecolors="white", linewidth=1)
    for (row, column), text in zip(np.ndindex(*values.shape), texts, strict=True):
        shade = "white" if values[row, column] > 0.55 * most else "#222222"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=shade, size=9)
    axes.set(ylim=(len(values), 0), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


@svg
def zones(summary: pl.DataFrame) -> Figure:
    shares = summary.filter(table="zones", measure="dwell_share").partition_by("group", as_dict=True)
    figure, facets = _facets([group for (group,) in shares], 4, min(1.6 * len(shares), 6))
    for axes, own in zip(facets, shares.values(), strict=True):
        found = dict(own.select("part", "mean").rows())
        values = np.array([found.get(zone, 0) for zone in ZONES])
        _matrix(axes, values.reshape(3, 3), [f"{value:.0%}" for value in values], 1)
        axes.set_box_aspect(0.8)
    return figure


@svg
def transitions(table: pl.DataFrame, groups: Sequence[str]) -> Figure:
    busiest = table.group_by("from_area").agg(pl.sum("count")).sort("count", "from_area", descending=[True, False])
    names = list(dict.fromkeys([*busiest["from_area"], *table["to_area"].unique().sort()]))[:_MOST_AREAS]
    groups = [group for group in groups if group in table["group"]]
    columns = min(len(groups), 3 if len(names) <= 5 else 2 if len(names) <= 8 else 1)
    figure, facets = _facets(groups, columns, (0.35 * len(names) + 0.8) * columns)
    for axes, group in zip(facets, groups, strict=True):
        sums = table.filter(group=group).group_by("from_area", "to_area").agg(pl.sum("count"))
        shares = sums.with_columns(pl.col("count") / pl.sum("count").over("from_area"))
        found = {(source, target): share for source, target, share in shares.rows()}
        values = np.array([[found.get((source, target), 0) for target in names] for source in names])
        _matrix(axes, values, [f"{value:.0%}" if value else "" for value in values.ravel()], 1)
        places, labels = np.arange(len(names)) + 0.5, [name[:16] for name in names]
        axes.set_xticks(places, labels, rotation=30, ha="right")
        axes.set_yticks(places, labels)
        axes.set(xlabel="To", ylabel="From", box_aspect=0.8)
    return figure


@svg
def pupil(course: pl.DataFrame, spans: pl.DataFrame, groups: Sequence[str], unit: str, sign: str) -> Figure:
    course = course.join(spans.select("span", origin_s="start_s"), "span").drop_nulls(f"pupil_change_{unit}")
    course = course.select(
        "group", "span", y=f"pupil_change_{unit}", x=(pl.col("start_s") - pl.col("origin_s")).round()
    )
    step_s = max(1, course.select(pl.max("x")).item() // 300)
    figure = new_figure(3.2)
    axes = figure.add_subplot(xlabel="Seconds into the span", ylabel=f"Change from baseline ({sign})")
    for group, style in _styles(groups):
        own = course.filter(group=group)
        means = own.group_by(pl.col("x") // step_s * step_s).agg(pl.mean("y"), pl.n_unique("span")).sort("x")
        means = means.filter(pl.col("span") >= own["span"].n_unique() / 2)
        axes.plot(means["x"] + step_s / 2, means["y"], ms=4, markevery=len(means) // 12 + 1, **style)
    chance_line(axes, 0)
    _legend(figure, axes)
    return figure
