import base64
import json
import re
import shutil

import numpy as np
import polars as pl
import pytest

import gazeveil
from gazeveil import InputError
from gazeveil.workflows import experiments


def rows(out):
    return pl.DataFrame(json.loads((out / "results.json").read_text("utf-8"))["rows"], infer_schema_length=None)


def test_results_hold_every_policy_for_both_models(studied):
    found = rows(studied)
    releases = {("none", None)} | {(p, e) for p in ("uniform", "selective", "focused", "answer") for e in (1, 3, 5)}
    for model in (found.filter(pl.col("model_epsilon").is_null()), found.filter(model_epsilon=5)):
        assert sorted(model.select("policy", "epsilon").rows(), key=str) == sorted(releases, key=str)
    for name, chance in (("balanced_accuracy", 1 / 4), ("reidentification_rate", 1 / 6), ("membership_auc", 0.5)):
        assert found[name].is_between(found[f"{name}_low"], found[f"{name}_high"]).all()
        np.testing.assert_allclose(found[f"{name}_chance"], chance, atol=1e-4)


def test_selective_leaves_people_recognisable_and_answer_does_not(studied):
    plain = {
        row["policy"]: row for row in rows(studied).filter(pl.col("model_epsilon").is_null(), epsilon=5).to_dicts()
    }
    assert plain["selective"]["reidentification_rate"] > 0.7 > plain["answer"]["reidentification_rate"]
    assert plain["answer"]["balanced_accuracy"] > 0.6


def test_no_private_release_beats_its_theoretical_ceiling(studied):
    for row in rows(studied).filter(pl.col("policy").is_in(["uniform", "focused", "answer"])).to_dicts():
        assert row["balanced_accuracy"] < np.exp(row["epsilon"]) / (np.exp(row["epsilon"]) + 3) + 0.05


def test_the_report_is_one_offline_file(studied):
    page = (studied / "report.html").read_text("utf-8")
    assert not re.search(r"https?:|<script|<link|@import", page)
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)"', page))
    assert all(f"Table {number}." in page for number in (1, 2, 3, 4))
    assert page.index("How identifying") < page.index("guarantees") < page.index("What that costs") < page.index("<img")


def test_the_bundle_is_private_and_names_nobody(studied):
    assert sorted(path.name for path in (studied / "bundle").iterdir()) == ["head.onnx", "manifest.json", "model.onnx"]
    assert not any(b"sim01" in path.read_bytes() for path in (studied / "bundle").iterdir())
    manifest = gazeveil.Bundle.load(studied / "bundle").manifest
    assert (manifest.policy, manifest.guarantees.training.guarantee) == (
        "answer",
        gazeveil.Guarantee(5, 1e-5, "participant"),
    )


def test_hostile_names_stay_text_and_a_useless_model_is_called_so(feature_table, tmp_path):
    name = "<script>$\\x$ 眼"
    table = feature_table.rename({"f0": name}).with_columns(pl.col("mood").replace("calm", "=1+<b>"))
    result = gazeveil.study(table, "mood", tmp_path, model_epsilon=0.01, folds=4, policy="selective")
    page = result.report.decode()
    figures = "".join(base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]*)"', page))
    assert "&lt;script&gt;$\\x$ 眼" in figures
    assert not re.search("<script|<b>", page + figures)
    # Ten repeats of a model that guesses can still fall on the lucky side.
    warned = "no better than chance" in page and "--model-epsilon" in result.summary[-1].text
    assert warned == result.results["bundle"]["no_better_than_chance"]
    assert result.rows.filter(model_epsilon=0.01, policy="none")["balanced_accuracy"][0] < 0.7
    gazeveil.predict(tmp_path / "bundle", table, "low", tmp_path / "answers.csv")
    assert not re.search(r"(^|,)\"?=", (tmp_path / "answers.csv").read_text("utf-8"), re.MULTILINE)


def test_a_label_that_nothing_predicts_is_reported_as_chance(feature_table):
    # Every row occurs once with each label, so no model can do better than a half.
    table = pl.concat([feature_table.with_columns(mood=pl.lit(mood)) for mood in ("a", "b")])
    result = gazeveil.study(table, "mood", folds=2, unprotected_model=True, policy="none", split="person")
    assert "no better than chance" in result.summary[-1].text
    assert "no better than chance" in result.report.decode()
    assert result.bundle.manifest.guarantees.training is None
    with pytest.raises(InputError, match="has no level low"):
        gazeveil.predict(result.bundle, table, "low")


def test_one_model_per_level_states_their_total(feature_table):
    bounds = {f"f{place}": (-9, 9) for place in range(4)}
    result = gazeveil.study(
        feature_table, "mood", model_per_level=True, policy="focused", bounds=bounds, folds=2, split="random"
    )
    manifest = result.bundle.manifest
    served = {
        level: manifest.models[entry.model].training.epsilon for level, entry in manifest.guarantees.levels.items()
    }
    assert served == {"off": 5, "low": 5, "medium": 3, "high": 1}
    # Gaussian noise of 0.8919, 1.3906 and 3.7306 composes to 0.7360, which is ε = 6.26.
    assert manifest.guarantees.training.epsilon == pytest.approx(6.26, abs=0.02)
    assert "3 models together" in result.report.decode()
    assert result.summary[-1].topic == "Random split"
    assert any(name.endswith("_bin") for name in gazeveil.predict(result.bundle, feature_table, "low").table.columns)


def edit_listing(change):
    def edit(folder):
        change(pl.read_csv(folder / "study.csv")).write_csv(folder / "study.csv")

    return edit


def edit_rides(pattern, change):
    def edit(folder):
        for path in folder.glob(pattern):
            change(pl.read_parquet(path.read_bytes())).write_parquet(path)

    return edit


@pytest.mark.parametrize(
    ("damage", "options", "reason"),
    [
        (None, {"label": "mood"}, "no label mood. Labels: sickness, age"),
        (None, {"epsilon": 1}, "no option --epsilon"),
        (None, {"model_epsilon": 0}, "--model-epsilon cannot be 0"),
        (None, {"model": "cnn,forest"}, "--model cannot be forest"),
        (None, {"window": 60}, "shorter --window"),
        (None, {"channels": "ears"}, "no channel or group called ears"),
        (None, {"bins": "1,2"}, "not numbers: high, low, medium, none"),
        (None, {"label": "age"}, "fewer than two people"),
        (None, {"bounds": {"pupil": (1, 9)}}, "--bounds is for a table"),
        (edit_listing(lambda t: t.with_columns(sickness=pl.lit("none"))), {}, "only one class"),
        (edit_listing(lambda t: t.filter(pl.col("participant") < "sim04")), {}, "3 people"),
        (edit_rides("sim0[123]*", lambda t: t.drop("eda_us")), {}, "without participant sim04.*--channels"),
        (
            edit_rides("sim02*", lambda t: t.with_columns(pl.col("left_pupil_mm") * 20)),
            {},
            "sim02.*mostly outside 1 to 10",
        ),
        (edit_rides("sim02*", lambda t: t.gather_every(6)), {}, "sim02.*10 Hz"),
        (lambda f: (f / "sim02_ride1.parquet").unlink(), {}, "sim02_ride1.parquet"),
        (lambda f: (f / "sim02_ride1.parquet").write_bytes(b""), {}, "sim02_ride1.parquet is empty"),
        (lambda f: shutil.copy(f / "sim01_ride1.parquet", f / "sim02_ride1.parquet"), {}, "same recording"),
    ],
)
def test_bad_input_is_refused_before_training_and_leaves_nothing(rides, tmp_path, monkeypatch, damage, options, reason):
    folder = shutil.copytree(rides, tmp_path / "data")
    if damage:
        damage(folder)
    monkeypatch.delattr(experiments, "run")
    with pytest.raises(InputError, match=reason):
        gazeveil.study(folder, **{"label": "sickness", "out": tmp_path / "out", **options})
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_output_is_not_overwritten(rides, studied):
    with pytest.raises(InputError, match="--force"):
        gazeveil.study(rides, "sickness", studied)
