"""`join`: one site's part in a federated training. Every site ends with the same bundle."""

import json
from pathlib import Path

import numpy as np

from gazeveil.bundle import building
from gazeveil.bundle.runtime import Bundle
from gazeveil.core.errors import InputError, listing
from gazeveil.core.guarantee import LEVELS, Guarantee, Level
from gazeveil.core.observations import Observations
from gazeveil.core.study import Study
from gazeveil.core.tls import tls_context
from gazeveil.federation.summing import SharedNoise, joining
from gazeveil.formats.studies import Data, read_study
from gazeveil.learning.fitting import Privacy, fit
from gazeveil.movement.cleaning import check_units, measured_channels
from gazeveil.movement.windows import Windowing
from gazeveil.workflows import anonymising, labels
from gazeveil.workflows.federate import Plan
from gazeveil.workflows.output import Progress, claim, publish, silent
from gazeveil.workflows.preparation import Prepared, cut_windows
from gazeveil.workflows.results import BUNDLE
from gazeveil.workflows.tasks import task_for


def join(
    address: str,
    data: Data,
    out: str | Path | None = None,
    *,
    pattern: str | None = None,
    model_epsilon: float = 5.0,
    delta: float = 1e-5,
    certificate: str | Path | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Bundle:
    """Trains with the other sites, unless the coordinator asks for more than `model_epsilon` or `delta`."""
    if out is not None:
        claim(Path(out), [BUNDLE], force)
    progress("Reading", 0, 1)
    study = read_study(data, pattern)
    with joining(address, tls_context(Path(certificate) if certificate else None, listening=False)) as (text, link):
        plan = Plan.of(json.loads(text))
        if not (plan.model_epsilon <= model_epsilon and plan.delta <= delta):
            raise InputError(
                f"The coordinator asks for ε = {plan.model_epsilon:g} and δ = {plan.delta:g}, more than this site "
                f"allows ({model_epsilon:g}, {delta:g}). If you agree, give --model-epsilon and --delta."
            )
        prepared = _prepare(study, plan)
        task, featuriser = task_for(prepared, plan.model)
        progress("Reading", 1, 1)
        progress("Training with the other sites", 0, 1)
        privacy = Privacy(Guarantee(plan.model_epsilon, plan.delta, "participant"), always_train=True)
        model = fit(task, np.ones(len(task.data), bool), privacy, SharedNoise(connection=link, sites=plan.sites))
    levels: list[Level] = ["off", *LEVELS]
    bundle = building.build(
        dict.fromkeys(levels, model),
        featuriser,
        task.data.columns,
        "answer",
        plan.delta,
        classes=prepared.classes,
        simulated=study.simulated,
        label=plan.label,
        architecture=plan.model,
    )
    building.check(bundle, dict.fromkeys(levels, model), prepared.graph_inputs[:64], task.data.values[:64])
    if out is not None:
        publish(Path(out), {f"{BUNDLE}/{name}": content for name, content in bundle.files().items()}, force)
    return bundle


def _prepare(study: Study, plan: Plan) -> Prepared:
    """By the plan's schema. A site may have a single person, and need not have every class."""
    if study.features is not None:
        raise InputError(f"{study.name} is a table of features. Federated training takes recordings.")
    windowing, column = Windowing(plan.channels, plan.rate, plan.window), labels.label_column(study, plan.label)
    sketches = study.sketches.values()
    if missing := set(plan.channels).difference(*map(measured_channels, sketches)):
        raise InputError(
            f"The plan has {listing(sorted(missing))}, which {study.name} lacks. Ask for other --channels."
        )
    for recording in sketches:
        check_units(recording, plan.channels)
        windowing.check_rate(recording, "Remove it, or ask the coordinator for a lower --rate.")
    classes = plan.classes or labels.bin_names(plan.bins)
    own, codes = labels.classify(study, column, plan.bins)
    places = {name.lower(): place for place, name in enumerate(classes)}
    if unknown := [name for name in own if name.lower() not in places]:
        raise InputError(
            f"{column} has {listing(unknown)}, and the plan's classes are {listing(classes)}. Correct them."
        )
    values, rows, _, empty = cut_windows(study, windowing, codes >= 0, [])
    label = np.array([places[name.lower()] for name in own])[codes[rows]]
    person = anonymising.codes(study.index, ["participant"])[rows]
    samples = Observations(values, plan.channels, person, label, rows, 0 * rows, empty)
    return Prepared(study, windowing, samples, (), column, tuple(classes), ())
