import jax.numpy as jnp
import numpy as np
import polars as pl
import pytest

import gazeveil
from gazeveil import InputError
from gazeveil.networks.export import export

MEMBERS = ["p0", "p1", "p2", "p3"]


@pytest.fixture
def memoriser(feature_table, tmp_path):
    """A model from elsewhere that votes by nearness to its training rows, with its classes reversed."""
    known = feature_table.filter(pl.col("participant").is_in(MEMBERS))
    points = known.select("^f.$").to_numpy().astype(np.float32)
    votes = (known["mood"].to_numpy()[:, None] == np.array(["tense", "calm"])).astype(np.float32)

    def model(row):
        apart = points - row[None]
        return {"scores": (9 * jnp.exp(-(apart * apart).sum(axis=1))[None] @ votes)[0]}

    (tmp_path / "other.onnx").write_bytes(export(model, "row", (4,)))
    return tmp_path / "other.onnx"


def test_an_audit_needs_no_label_and_finds_the_columns_that_identify(feature_table, tmp_path):
    results = gazeveil.audit(feature_table, tmp_path).results
    assert results["rows"][0]["reidentification_rate"] > 0.7
    assert results["channels"][-1]["name"] == "f0"
    assert "no repeated sessions" in (tmp_path / "report.html").read_text("utf-8")


def test_with_one_row_each_a_release_is_linked_to_that_row(rng):
    results = gazeveil.audit(pl.DataFrame({"participant": range(24), "a": rng.normal(size=24), "b": 1.0})).results
    assert (results["reidentification_across"], results["raw"]["reidentification_rate"]) == ("itself", 1)


@pytest.mark.parametrize("label", [None, "mood"])
def test_a_model_that_memorised_its_people_is_exposed(feature_table, memoriser, label):
    result = gazeveil.audit(feature_table, model=memoriser, members=MEMBERS, label=label)
    assert result.rows["membership_auc"][0] == 1
    assert min(result.results["rows"][0]["membership"]["window"]["attacks"].values()) > 0.9
    assert "away who it was trained on" in result.summary[-1].text
    assert result.summary[-1].warning


def test_a_bundles_own_model_is_fed_as_its_metadata_says(rides, studied, tmp_path):
    (tmp_path / "members.txt").write_text("sim01\nSIM02\n\nsim03\n")
    result = gazeveil.audit(
        rides, model=studied / "bundle/model.onnx", members=tmp_path / "members.txt", channels="pupil", rate=5
    )
    assert 0.5 <= result.rows["membership_auc"][0] <= 1
    assert result.results["reidentification_across"] == "sessions"
    assert {channel["name"] for channel in result.results["channels"]} == {"left_pupil_mm", "right_pupil_mm"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"members": None}, "go together"),
        ({"members": "p0,nobody"}, "names nobody"),
        ({"members": [f"p{number}" for number in range(8)]}, "two who did not"),
        ({"channels": "f0,f1"}, r"shape \(4,\), and this data gives \(2,\)"),
        ({"model": __file__}, "not an ONNX model"),
    ],
)
def test_a_model_audit_that_cannot_work_says_why(feature_table, memoriser, options, reason):
    with pytest.raises(InputError, match=reason):
        gazeveil.audit(feature_table, **{"model": memoriser, "members": MEMBERS, **options})
