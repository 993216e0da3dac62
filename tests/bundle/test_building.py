from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gazeveil
from gazeveil.bundle import building
from gazeveil.learning.fitting import Task, fit

STORED = Path(__file__).parent / "format_1"


def test_a_bundle_that_differs_from_its_model_is_not_written(observe, noise):
    data = observe()
    model = fit(Task(data, 2), data.person >= 0, None, noise)
    names = {"label": "y", "classes": ("a", "b"), "architecture": "compact", "simulated": True}
    bundle = building.build({"off": model}, None, data.columns, "answer", 1e-5, **names)
    building.check(bundle, {"off": model}, data.values[:, 0], data.values)
    shifted = replace(model, scaling=replace(model.scaling, centre=model.scaling.centre + 0.1))
    with pytest.raises(RuntimeError, match="differs from the trained model"):
        building.check(bundle, {"off": shifted}, data.values[:, 0], data.values)


def test_a_stored_bundle_of_format_1_gives_the_answers_it_always_did():
    """It was trained on simulated riders' heart rate and skin conductance."""
    time_s = np.arange(200) / 5
    aroused = time_s >= 20
    recording = pl.DataFrame(
        {
            "time_s": time_s,
            "heart_rate_bpm": np.where(aroused, 100, 65 + 3 * np.sin(1.5 * time_s)),
            "eda_us": 3 + aroused * (1 + 0.5 * np.sin(time_s)),
        }
    )
    assert gazeveil.predict(STORED, recording, "off").table["answer"].to_list() == ["none", "none", "high", "high"]
    assert gazeveil.predict(STORED, recording, "medium").guarantee == gazeveil.Guarantee(3)
