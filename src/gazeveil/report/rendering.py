"""What every report is made with. It knows nothing of studies, so that a light command need not load them."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from importlib.metadata import version
from types import ModuleType
from typing import Any, ParamSpec

import jinja2
import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, GREY = "#0072B2", "#8a8f98"
#: Okabe and Ito's, which people with any colour vision can tell apart.
COLOURS = (BLUE, "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^vPXdh<>"
_P = ParamSpec("_P")


@dataclass(frozen=True)
class Statement:
    topic: str
    text: str
    warning: bool = False


def render(template: str, figures: ModuleType, **values: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gazeveil.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(figures=figures, version=version("gazeveil"), **values).encode()


def svg(draw: Callable[_P, Figure]) -> Callable[_P, str]:
    """Makes a drawing function return a data URI."""

    @wraps(draw)
    def wrapped(*args: _P.args, **kwargs: _P.kwargs) -> str:
        with mpl.rc_context(), warnings.catch_warnings():
            # Text stays text, so the browser finds glyphs that Matplotlib's own font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            mpl.rcdefaults()
            mpl.rcParams.update({"svg.fonttype": "none", "text.parse_math": False, "font.size": 9.5})
            mpl.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False})
            buffer = io.BytesIO()
            draw(*args, **kwargs).savefig(
                buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
            )
        return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()

    return wrapped


def new_figure(height: float) -> Figure:
    return Figure((8.6, height), layout="constrained")


def chance_line(axes: Axes, level: float, vertical: bool = False) -> None:
    (axes.axvline if vertical else axes.axhline)(level, color=GREY, linestyle=":", linewidth=1, zorder=0)
