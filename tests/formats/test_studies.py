import numpy as np
import polars as pl
import pytest

from gazeveil import InputError, read_study


@pytest.fixture
def folder(tmp_path, rng):
    for name in ("a_read.csv", "a_walk_fast.csv", "b_read.csv"):
        pl.DataFrame({"time_s": np.arange(100) / 10, "gaze_yaw_deg": rng.normal(size=100)}).write_csv(tmp_path / name)
    return tmp_path


def test_a_pattern_names_people_and_labels(folder):
    (folder / "notes.txt").write_text("not a recording")
    study = read_study(folder, "{participant}_{task}.CSV")
    assert study.index.select("participant", "task").rows() == [("a", "read"), ("a", "walk_fast"), ("b", "read")]
    assert "notes.txt" in study.notes[0]


def test_a_pattern_may_span_folders_and_repeat_a_field(folder):
    (folder / "P1").mkdir()
    (folder / "a_read.csv").rename(folder / "P1/P1_read_0930.csv")
    assert read_study(folder, "P{participant}/P{participant}_{task}_*.csv").index["task"].to_list() == ["read"]


def test_study_csv_has_spans_and_one_spelling_per_value(folder):
    (folder / "study.csv").write_text(
        "File;Participant;Start_s;End_s;task\na_read.csv;A;2,5;;Read\na_read.csv;a;0;2,5;read \nb_read.csv;007;;;read\n"
    )
    rows = read_study(folder).index.select("participant", "start_s", "end_s", "task").rows()
    assert rows == [("A", 0, 2.5, "read"), ("A", 2.5, 10, "read"), ("007", 0, 10, "read")]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("gone.csv,a,,", "line 2, lists gone.csv"),
        ("a_read.csv,,,", "line 2, has no participant"),
        ("a_read.csv,a,0,6\na_read.csv,a,5,9", "a_read.csv overlap at 5 s"),
        ("a_read.csv,a,50,60", "not within a_read.csv"),
        ("a_read.csv,a,0,5\na_read.csv,b,5,9", "same recording"),
    ],
)
def test_a_wrong_listing_is_refused(folder, lines, reason):
    (folder / "study.csv").write_text("file,participant,start_s,end_s\n" + lines)
    with pytest.raises(InputError, match=reason):
        read_study(folder)


def test_a_copy_under_another_person_is_found_whatever_its_clock(folder):
    pl.read_csv(folder / "a_read.csv").with_columns(pl.col("time_s") + 50).write_csv(folder / "c_read.csv")
    with pytest.raises(InputError, match=r"a_read.csv \(participant a\) and c_read.csv \(participant c\)"):
        read_study(folder, "{participant}_{task}.csv")


def test_an_undescribed_folder_says_how_to_describe_it(folder):
    with pytest.raises(InputError, match=r"study\.csv.*--pattern"):
        read_study(folder)


def test_a_table_separates_features_from_labels(feature_table, tmp_path):
    feature_table.with_columns(score=1, session=2).write_csv(tmp_path / "table.csv")
    study = read_study(tmp_path / "table.csv", labels=["Score"])
    assert (study.features.columns, study.labels) == (["f0", "f1", "f2", "f3"], ["mood", "score"])


def test_a_person_copied_within_a_table_is_refused(feature_table):
    copy = feature_table.filter(participant="p0").with_columns(participant=pl.lit("again")).reverse()
    with pytest.raises(InputError, match="p0 and again"):
        read_study(pl.concat([feature_table, copy]))
