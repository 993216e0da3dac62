"""The Shapley ranking of channels, beside shap.DeepExplainer, on one core.

Each network is trained on simulated windows of 60 x 32 in which eight channels carry the class. Both
sides rank the channels from the same 100 windows; DeepExplainer has 100 more as its background.
"""

import sys
import time
import warnings

import common

common.use_one_core()

import jax
import numpy as np
import shap
import torch
import torch_models
from scipy.special import softmax

from gazeveil.explain.shapley import rank
from gazeveil.learning.models import network
from gazeveil.networks.training import Schedule, outputs, train

CLASSES = 4
rng = np.random.default_rng(0)
labels = rng.integers(CLASSES, size=1200)
telling = rng.choice(32, 8, replace=False)
x = rng.normal(size=(1200, 60, 32)).astype(np.float32)
signs = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])[np.arange(8) % 3].T
x[:, :, telling] += (0.5 * signs[labels] + 0.5 * rng.normal(size=(1200, 8)))[:, None]

warnings.simplefilter("ignore")
common.header("Model", "gazeveil, s", "DeepExplainer, s", "Ratio", "Top 8 in common", "Of the true 8: ours, theirs")
for name in sys.argv[1:] or torch_models.MODELS:
    net = network(name, CLASSES, private=False)
    params = train(net, Schedule(epochs=4), x[200:], labels[200:], np.arange(100), 0)
    # Compiling is timed with the rest.
    jax.clear_caches()
    start = time.perf_counter()

    ours = set(rank(lambda batch, n=net, p=params: softmax(outputs(n, p, batch), axis=1), x[:100]).top_quarter)
    own = time.perf_counter() - start
    start = time.perf_counter()
    explainer = shap.DeepExplainer(torch_models.MODELS[name](params), torch.tensor(x[100:200]))
    values = explainer.shap_values(torch.tensor(x[:100]), check_additivity=False)
    theirs = set(np.argsort(-np.abs(values.sum(axis=1)).sum(axis=2).mean(axis=0))[:8])
    peer = time.perf_counter() - start
    found = f"{len(ours & set(telling))}, {len(theirs & set(telling))}"
    common.row(name, f"{own:.2f}", f"{peer:.1f}", f"{peer / own:.0f}", len(ours & theirs), found)
