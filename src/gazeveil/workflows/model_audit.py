"""Membership inference on an ONNX model from any framework."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy.optimize import linear_sum_assignment
from scipy.special import logit

from gazeveil.attacks import membership
from gazeveil.attacks.membership import Membership
from gazeveil.bundle.manifest import Inputs
from gazeveil.core.arrays import Bools, Floats, Ints
from gazeveil.core.errors import InputError, listing
from gazeveil.core.observations import Observations
from gazeveil.formats.text import read_bytes, read_text
from gazeveil.learning.evaluation import held_out_sets
from gazeveil.learning.fitting import fit
from gazeveil.movement.windows import Windowing
from gazeveil.networks.inference import Graph
from gazeveil.privacy.noise import Noise
from gazeveil.workflows.preparation import Prepared
from gazeveil.workflows.tasks import task_for


@dataclass(frozen=True, eq=False)
class Target:
    path: Path
    graph: Graph
    #: What the model takes, if it is one of gazeveil's own and says so.
    inputs: Inputs | None

    @classmethod
    def load(cls, path: Path) -> "Target":
        graph = Graph(read_bytes(path), str(path))
        try:
            stated = graph.metadata.get("gazeveil_inputs")
            return cls(path, graph, Inputs.model_validate_json(stated) if stated else None)
        except ValidationError as error:
            raise InputError(f"{path} has damaged metadata. Copy it from its bundle again.") from error

    @property
    def windowing(self) -> Windowing | None:
        return self.inputs.windowing if self.inputs else None

    def logits(self, prepared: Prepared) -> Floats:
        """(n, classes), from an output of logits or probabilities."""
        x = prepared.graph_inputs
        wanted = self.graph.shape
        if len(wanted) != x.ndim - 1 or any(
            size not in (None, has) for size, has in zip(wanted, x.shape[1:], strict=True)
        ):
            raise InputError(
                f"{self.path} takes inputs of shape {wanted}, and this data gives {x.shape[1:]}, with the columns "
                f"{listing(prepared.samples.columns)}. Match them with --channels, --window and --rate, or give "
                "the table of features that the model reads."
            )
        if not self.graph.float_outputs:
            raise InputError(
                f"{self.path} has no output of probabilities or logits as a tensor. Export it without ZipMap."
            )
        if self.inputs is None:
            # Other frameworks' models rarely take NaN.
            rows = x.reshape(-1, x.shape[-1])
            x = np.where(np.isnan(x), np.nansum(rows, axis=0) / np.isfinite(rows).sum(axis=0).clip(1), x)
        name = "probabilities" if "probabilities" in self.graph.float_outputs else self.graph.float_outputs[-1]
        output = self.graph(x, name).reshape(len(x), -1).astype(float)
        if not np.isfinite(output).all():
            raise InputError(
                f"{self.path} gives values that are not finite on this data. Check that it reads these columns."
            )
        shares = ((output >= 0) & (output <= 1)).all()
        if output.shape[1] == 1:
            return np.hstack([0 * output, logit(output.clip(1e-9, 1 - 1e-9)) if shares else output])
        return np.log(output.clip(1e-12)) if shares and np.allclose(output.sum(axis=1), 1, atol=1e-3) else output


def members_of(prepared: Prepared, members: Path | tuple[str, ...]) -> Bools:
    """Who was trained on, from names or a file with one on each line."""
    if isinstance(members, tuple) and len(members) == 1 and Path(members[0]).is_file():
        members = Path(members[0])
    if isinstance(members, Path):
        members = tuple(read_text(members).replace(",", "\n").splitlines())
    people = [person.lower() for person in prepared.people]
    names = {name.strip().lower() for name in members} - {"", "participant"}
    if unknown := sorted(names - set(people)):
        raise InputError(
            f"--members names {listing(unknown)}, who are not among {listing(prepared.people)}. Correct it."
        )
    inside = np.isin(people, list(names))
    if min(inside.sum(), (~inside).sum()) < 2:
        raise InputError(
            f"--members names {inside.sum()} of the {len(inside)} participants. The attack needs at least two "
            "who trained the model and two who did not. Add data of people that it never saw."
        )
    return inside


def attack(prepared: Prepared, logits: Floats, inside: Bools) -> Membership:
    data = prepared.samples
    scores = {"confidence": membership.confidence(logits, logits.argmax(axis=1))}
    if prepared.label:
        truth = _output_of_class(data, logits, inside)[data.label]
        scores["loss"] = membership.confidence(logits, truth)
        difficulty = _difficulty(prepared)
        slope = np.cov(scores["loss"], difficulty)[0, 1] / (difficulty.var(ddof=1) + 1e-12)
        scores["calibrated loss"] = scores["loss"] - max(slope, 0) * difficulty
    rows = membership.sample_rows(data)
    return membership.judge({name: each[None, rows] for name, each in scores.items()}, data.person[rows], inside[None])


def _output_of_class(data: Observations, logits: Floats, inside: Bools) -> Ints:
    """Frameworks order classes differently, so each is matched to the output that members give it."""
    if logits.shape[1] != data.classes:
        raise InputError(
            f"The model has {logits.shape[1]} classes and the label has {data.classes}. Check --label and --bins."
        )
    agreement = np.zeros((data.classes, data.classes))
    np.add.at(agreement, (data.label, logits.argmax(axis=1)), inside[data.person])
    return np.asarray(linear_sum_assignment(agreement, maximize=True)[1])


def _difficulty(prepared: Prepared) -> Floats:
    """Each window's confidence under a model that never saw its person (Watson et al., 2022)."""
    task, _ = task_for(prepared, "compact")
    data, confidence = task.data, np.zeros(len(task.data))
    for test in held_out_sets(data, 5, "person", np.random.default_rng(0)):
        model = fit(task, ~test, None, Noise())
        confidence[test] = membership.confidence(model.logits(model.scaling(data.values[test])), data.label[test])
    return confidence
