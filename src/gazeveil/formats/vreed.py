"""VREED (Tabbaa et al., 2021): features per 360° video, in three tables that align row by row."""

from pathlib import Path

import polars as pl

from gazeveil.core.errors import InputError
from gazeveil.core.study import Study
from gazeveil.formats.text import read_table

_LABEL = "Quad_Cat"
_VIDEOS = 12
_QUADRANTS = {"0": ("high", "high"), "1": ("low", "high"), "2": ("low", "low"), "3": ("high", "low")}


def read_layout(folder: Path) -> Study | None:
    """The labels are `Quad_Cat`, and the same as `emotion`, `arousal` and `valence`."""
    paths = {kind: folder / f"{kind}_FeaturesExtracted.csv" for kind in ("EyeTracking", "ECG", "GSR")}
    tables = {kind: read_table(path, [_LABEL]) for kind, path in paths.items() if path.is_file()}
    if not tables:
        return None
    first = next(iter(tables.values()))
    quadrant = first.text(_LABEL)
    if len(quadrant) % _VIDEOS or not quadrant.is_in(list(_QUADRANTS)).fill_null(False).all():
        raise InputError(
            f"{first.name} should have {_VIDEOS} rows per person, each with a {_LABEL} from 0 to 3. "
            "Restore it, or give one table with a participant column."
        )
    features = {}
    for kind, table in tables.items():
        if not table.text(_LABEL).equals(quadrant):
            raise InputError(f"{table.name} does not line up with {first.name}. Restore both.")
        for column in table.cells.columns:
            if column != table.find(_LABEL):
                features[f"{kind}_Mean" if column == "Mean" else column] = table.numbers(column)
    arousal, valence = zip(*(_QUADRANTS[code] for code in quadrant), strict=True)
    index = pl.DataFrame(
        {
            "participant": [str(row // _VIDEOS + 1) for row in range(len(quadrant))],
            _LABEL: quadrant,
            "emotion": [f"{a} arousal, {v} valence" for a, v in zip(arousal, valence, strict=True)],
            "arousal": arousal,
            "valence": valence,
        }
    )
    note = (
        f"VREED's tables name no participant, so each block of {_VIDEOS} rows is taken as one person. Its "
        "label is the video's category, so a model may be recognising the video."
    )
    return Study("VREED", index, features=pl.DataFrame(features), notes=(note,))
