import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazeveil
from gazeveil import InputError
from gazeveil.privacy.noise import Noise
from gazeveil.simulation import coaster
from gazeveil.workflows import exposure, protect
from gazeveil.workflows.anonymising import anonymise, common_lengths


@pytest.fixture(autouse=True)
def _only_quick_attackers(monkeypatch):
    monkeypatch.setattr(exposure, "_QUICK", {"linear": exposure.ATTACKERS["linear"]})
    monkeypatch.setattr(protect, "Gauge", lambda releaser, thorough=False: exposure.Gauge(releaser, False))


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """Simulated rides whose names, lengths, clocks, gaps and extra columns all tell the rider."""
    folder, rows = tmp_path_factory.mktemp("secret-study"), []
    for number, (name, ride) in enumerate(coaster.cohort(people=8, stage_s=10).recordings.items()):
        person, session = name.removesuffix(".parquet").split("_")
        table = ride.to_polars().gather_every(2).head(1200 - 13 * number).with_columns(serial=777_000 + number)
        table = table.filter(~pl.col("time_s").is_between(number + 2, number + 3))
        table.with_columns(pl.col("time_s") + 1.7e9).write_csv(folder / f"{person}_{session}.csv")
        rows.append((f"{person}_{session}.csv", person, session, f"2026-03-0{session[-1]}", 20 + number // 2))
    pl.DataFrame(rows, ["file", "participant", "track", "when", "age"], orient="row").write_csv(folder / "study.csv")
    (folder / "SIMULATED.txt").write_text("Simulated.")
    return folder


def test_the_folder_holds_nothing_that_names_or_marks_a_source(raw, tmp_path):
    out, key = tmp_path / "out", tmp_path / "private" / "key.csv"
    result = gazeveil.protect(raw, "medium", out, key=key)
    for path in out.iterdir():
        for secret in ("sim0", "secret-study", "2026-03", "7770", "17000000"):
            assert secret not in path.name + path.read_text() or (secret.isdigit() and path.suffix == ".html")
    study, mapping = gazeveil.read_study(out), pl.read_csv(key)
    assert (study.labels, study.simulated, len(study.recordings)) == (["track"], True, 16)
    assert {round(each.duration_s, 2) for each in study.recordings.values()} == {30}
    assert all(each.to_polars().null_count().sum_horizontal().item() == 0 for each in study.recordings.values())
    assert mapping.select("file", "participant").rows() == study.index.select("file", "participant").rows()
    assert mapping.select("participant", "source_participant").n_unique() == 8
    assert not mapping["source_file"].is_sorted()
    assert key.stat().st_mode & 0o077 == 0

    sheet = json.loads((out / "datasheet.json").read_text())
    assert (sheet["mechanism"], sheet["guarantee"]) == ("veil", "none")
    assert {"serial", "when", "age", "left_yaw_deg", "left_openness"} <= set(sheet["dropped"])
    before, after = sheet["rows"]
    assert before["reidentification_rate"] > 0.7 > after["reidentification_rate"]
    assert after["linked_by_signal"] > 0.9
    assert after["linked_by_length"] == pytest.approx(1 / 8)
    assert "can link it" in " ".join(statement.text for statement in result.summary)

    gazeveil.protect(raw, "high", out, mechanism="spatial", channels="pupil", force=True)
    assert len(list(out.glob("rec-*"))) == 16
    assert not set(mapping["participant"]) & set(gazeveil.read_study(out).index["participant"])


def test_nothing_private_can_end_up_in_the_folder(raw, tmp_path):
    copy = shutil.copytree(raw, tmp_path / "copy")
    for options, reason in [
        ({"out": tmp_path / "out", "key": tmp_path / "out" / ".." / "out" / "key.csv"}, "outside"),
        ({"out": copy, "force": True}, "would be published too"),
        ({"level": "off"}, "--level"),
        ({"mechanism": "blur"}, "no mechanism"),
        ({"mechanism": "heatmap-laplace", "key": tmp_path / "key.csv"}, "--key"),
        ({"labels": "mood"}, "no label mood"),
    ]:
        with pytest.raises(InputError, match=reason):
            gazeveil.protect(copy, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    assert len(list(copy.iterdir())) == 18


@given(st.lists(st.tuples(st.floats(30, 200), st.integers(0, 19), st.integers(0, 1)), min_size=1, max_size=80))
def test_every_length_is_cut_down_to_one_that_a_crowd_shares(rows):
    lengths, person, task = map(np.array, zip(*rows, strict=True))
    common = common_lengths(lengths, person, task, 5)
    assert (common <= lengths + 0.01).all()
    assert (common % 5 == 0).all()
    for number in set(task):
        people = len(set(person[task == number]))
        if people >= 5:
            assert all(len(set(person[(task == number) & (common == size)])) >= 5 for size in common[task == number])


def test_each_span_becomes_a_file_with_its_own_label():
    study = gazeveil.read_study(coaster.cohort(people=5, sessions=1, stage_s=3))
    fresh = anonymise(study, (), Noise())
    assert (fresh.study.index.columns, fresh.dropped) == (["file", "participant", "session", "sickness"], ("age",))
    for row, label in zip(fresh.key.iter_rows(named=True), fresh.study.index["sickness"], strict=True):
        assert label == coaster.SEVERITIES[int(row["source_start_s"] // 3)]
        source = study.recordings[row["source_file"]].channels["head_x_m"][int(60 * row["source_start_s"]) :][:180]
        assert fresh.study.recordings[row["file"]].channels["head_x_m"].tolist() == source.tolist()


def test_one_persons_data_is_protected_and_said_to_be_unmeasured(ride):
    study = gazeveil.Study("one", pl.DataFrame({"file": ["a"], "participant": ["p"]}), {"a": ride})
    result = gazeveil.protect(study, "low", rate=120)
    assert next(iter(result.study.recordings.values())).rate_hz == pytest.approx(120)
    assert "not measured" in " ".join(statement.text for statement in result.summary)


@pytest.mark.parametrize(
    ("mechanism", "guarantee", "table"),
    [("k-same-synth", "k-anonymity", "study.csv"), ("fpa", "ε = 3", "features.csv"), ("heatmap-gaussian", "ε = 3", "")],
)
def test_each_family_writes_its_data_and_its_guarantee(raw, tmp_path, mechanism, guarantee, table):
    result = gazeveil.protect(raw, "medium", tmp_path, mechanism=mechanism, labels="track", channels="gaze")
    assert result.results["guarantee"].startswith(guarantee)
    assert guarantee in (tmp_path / "datasheet.html").read_text()
    if table:
        assert gazeveil.read_study(tmp_path / table).index["participant"].n_unique() == 8
    else:
        assert pl.read_csv(tmp_path / "heatmap.csv")["track"].unique().sort().to_list() == ["ride1", "ride2"]
        assert result.results["participants"] is None


def test_no_one_person_decides_a_heat_maps_names_or_axes(raw):
    study = gazeveil.read_study(raw)
    file, person = study.index.select("file", "participant").row(0)
    own = pl.when(participant=person).then(pl.lit("theirs")).otherwise("track").alias("track")
    with pytest.raises(InputError, match="one person alone has track = theirs"):
        gazeveil.protect(
            replace(study, index=study.index.with_columns(own)), mechanism="heatmap-laplace", labels="track"
        )
    recording = study.recordings[file]
    headless = replace(recording, channels={k: v for k, v in recording.channels.items() if "head" not in k})
    with pytest.raises(InputError, match=f"{person} alone lacks"):
        gazeveil.protect(replace(study, recordings={**study.recordings, file: headless}), mechanism="heatmap-laplace")
    assert "world_yaw_deg" in gazeveil.protect(study, mechanism="heatmap-laplace").tables["heatmap.csv"].columns


def test_a_table_is_averaged_in_its_own_units_and_needs_bounds_for_noise(feature_table):
    result = gazeveil.protect(feature_table, "medium")
    released = result.tables["features.csv"]
    assert released["f0"].mean() == pytest.approx(feature_table["f0"].mean(), abs=1e-4)
    assert released.group_by("f1").len()["len"].min() >= 4
    assert gazeveil.read_study(released).index["participant"].n_unique() == result.key["participant"].n_unique() == 2
    with pytest.raises(InputError, match="--bounds"):
        gazeveil.protect(feature_table, mechanism="feature-laplace")
    with pytest.raises(InputError, match="needs recordings"):
        gazeveil.protect(feature_table, mechanism="veil")


def test_a_comparison_measures_every_mechanism_and_releases_nothing(raw, tmp_path, monkeypatch):
    monkeypatch.setattr(protect, "LEVELS", ["medium"])
    study = gazeveil.read_study(raw)
    gazeveil.protect(replace(study, name="<b>rides"), out=tmp_path, compare=True, channels="gaze")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["comparison.html", "comparison.json"]
    rows = {row["mechanism"]: row for row in json.loads((tmp_path / "comparison.json").read_text())["rows"]}
    assert rows.keys() == {"raw", *protect.MECHANISMS} - {"heatmap-gaussian", "heatmap-laplace"}
    assert rows["smoothing"]["lag_s"] > 0.1 > rows["gaussian"]["lag_s"]
    assert rows["gaussian"]["gaze_error"] == pytest.approx(5 * np.sqrt(2 * np.log(2)), rel=0.05)
    assert rows["smoothing"]["gaze_error_after_restoring"] < rows["smoothing"]["gaze_error"] / 2
    assert rows["kaleido"]["foveation_misses"] > 0.5 > rows["temporal"]["foveation_misses"]
    assert "&lt;b&gt;rides" in (tmp_path / "comparison.html").read_text()


@pytest.mark.parametrize("mechanism", ["veil", "feature-laplace"])
def test_a_large_study_is_released_whole_and_measured_in_a_sample(raw, monkeypatch, mechanism):
    monkeypatch.setattr(exposure, "_MOST_VALUES", 1)
    monkeypatch.setattr(exposure, "_FEWEST_SAMPLED", 5)
    result = gazeveil.protect(raw, mechanism=mechanism)
    assert result.study.index["participant"].n_unique() == 8
    assert result.rows["reidentification_rate_chance"].to_list() == pytest.approx([0.2, 0.2])
    assert b"of 5 participants, drawn at random" in result.report
