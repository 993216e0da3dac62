from pathlib import Path

import polars as pl
import pytest

from gazeveil import InputError
from gazeveil.workflows.output import publish, table_bytes


def listed(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_force_replaces_whole_entries_and_spares_the_rest(tmp_path):
    publish(tmp_path, {"bundle/old.onnx": b"old", "mine.txt": b"keep"}, force=False)
    publish(tmp_path, {"bundle/new.onnx": b"new"}, force=True)
    assert listed(tmp_path) == ["bundle/new.onnx", "mine.txt"]


def test_a_full_disk_leaves_the_old_output_and_nothing_new(tmp_path, monkeypatch):
    publish(tmp_path, {"a": b"old"}, force=False)
    write = Path.write_bytes

    def fill(path, content):
        if path.name == "b":
            raise OSError(28, "No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(InputError, match="No space left"):
        publish(tmp_path, {"a": b"new", "b": b"new"}, force=True)
    assert (listed(tmp_path), (tmp_path / "a").read_bytes()) == (["a"], b"old")


def test_a_formula_stays_text_and_a_negative_number_stays_a_number():
    table = pl.DataFrame({"=x": ["=SUM(A1)", "-1", "@a", "ok"], "n": [-1, 2, 3, 4]})
    assert table_bytes(table, "t.csv") == b"'=x,n\n'=SUM(A1),-1\n-1,2\n'@a,3\nok,4\n"
