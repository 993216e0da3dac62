import numpy as np

from gazeveil.formats import shelf
from gazeveil.workflows import preparation
from gazeveil.workflows.settings import DataSettings


def test_a_study_that_does_not_fit_in_memory_gives_the_same_windows(rides, monkeypatch):
    settings = DataSettings(label="sickness", window=5)
    whole = preparation.prepare(rides, settings)
    monkeypatch.setattr(shelf, "ROOM", 2**20)
    lazy = preparation.prepare(rides, settings)
    assert 0 < len(lazy.study.recordings._kept) < len(whole.study.recordings._kept) == 12
    assert (lazy.windowing, lazy.notes) == (whole.windowing, whole.notes)
    assert np.array_equal(lazy.samples.values, whole.samples.values, equal_nan=True)


def test_a_study_that_does_not_fit_in_memory_is_read_twice_and_no_more(rides, monkeypatch):
    names, read = [], shelf._read
    monkeypatch.setattr(shelf, "ROOM", 0)
    monkeypatch.setattr(shelf, "_read", lambda folder, name: names.append(name) or read(folder, name))
    preparation.prepare(rides, DataSettings(label="sickness", window=5))
    assert sorted(names) == sorted([*set(names)] * 2)
    assert len(names) == 24


def test_a_large_study_is_attacked_in_a_sample_that_says_so(rides, monkeypatch):
    prepared = preparation.prepare(rides, DataSettings(label="sickness", window=5))
    monkeypatch.setattr(preparation, "MOST_ATTACKED", 32)
    monkeypatch.setattr(preparation, "_FEWEST_ATTACKED", 4)
    rows, sample = prepared.attacked()
    assert np.bincount(sample.samples.person).tolist() == [8] * 4
    assert [sample.people[p] for p in sample.samples.person] == [
        prepared.people[p] for p in prepared.samples.person[rows]
    ]
    assert "32 windows of 4 people" in sample.notes[-1]
