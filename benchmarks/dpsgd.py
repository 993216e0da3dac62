"""One DP-SGD step with clipping per window, beside Opacus at its best setting.

Batches of 256 windows of 60 x 32, float32, one core. A step includes the noise and the update; ours
draws secure noise and Opacus does not. Usage: python benchmarks/dpsgd.py [MODEL...]
"""

import sys
import warnings
from functools import partial

import common

common.use_one_core()

import numpy as np
import torch
import torch_models
from opacus import PrivacyEngine

from gazeveil.core.guarantee import Guarantee
from gazeveil.learning import dpsgd
from gazeveil.learning.models import network
from gazeveil.networks.layers import initial_params
from gazeveil.networks.training import outputs
from gazeveil.privacy.budget import Budget, Query
from gazeveil.privacy.noise import Noise

BATCH, CLASSES, STEPS = 256, 4, 3
rng = np.random.default_rng(0)
x, labels = rng.normal(size=(BATCH, 60, 32)).astype(np.float32), rng.integers(CLASSES, size=BATCH)


def ours(net, params):
    budget = Budget(Guarantee(5, 1e-5, "window"), Noise())
    budget.adopt((Query(dpsgd.GRADIENTS, 1, STEPS),))
    units = list(np.arange(BATCH)[:, None])
    trained = dpsgd.train(net, params, dpsgd.Descent(STEPS, 1, 1e-3), x, labels, units, np.ones(CLASSES), budget)
    return np.asarray(trained["output"][0])


def opacus_seconds(model, mode, micro_batch):
    data = torch.utils.data.TensorDataset(torch.tensor(x), torch.tensor(labels))
    criterion = torch.nn.CrossEntropyLoss()
    model, optimiser, *rest = PrivacyEngine().make_private(
        module=model,
        optimizer=torch.optim.SGD(model.parameters()),
        criterion=criterion,
        data_loader=torch.utils.data.DataLoader(data, BATCH),
        noise_multiplier=1.0,
        max_grad_norm=1.0,
        poisson_sampling=False,
        grad_sample_mode=mode,
    )
    criterion = rest[0] if mode == "ghost" else criterion

    def step():
        for start in range(0, BATCH, micro_batch):
            inputs, targets = data[start : start + micro_batch]
            optimiser.signal_skip_step(start + micro_batch < BATCH)
            criterion(model(inputs), targets).backward()
            optimiser.step()
            optimiser.zero_grad()

    return common.best_seconds(step, 1 if isinstance(model._module, torch_models.Lstm) else 3)


warnings.simplefilter("ignore")
common.header("Model", "gazeveil, ms", "Opacus, ms", "Its best setting", "Ratio")
for name in sys.argv[1:] or torch_models.MODELS:
    net = network(name, CLASSES, private=True)
    params = initial_params(net, x.shape[1:], 0)
    build = partial(torch_models.MODELS[name], params, **({"private": True} if name == "lstm" else {}))
    np.testing.assert_allclose(build()(torch.tensor(x)).detach(), outputs(net, params, x), atol=1e-4)
    peer = {}
    # Ghost clipping does not support a layer that is applied at every step.
    for mode in ("hooks",) if name == "lstm" else ("hooks", "ghost", "functorch"):
        for micro_batch in (16, 32, 64, 256):
            peer[f"{mode}, micro-batch {micro_batch}"] = opacus_seconds(build(), mode, micro_batch)
    best, own = min(peer, key=peer.get), common.best_seconds(partial(ours, net, params)) / STEPS
    common.row(name, f"{own * 1e3:.0f}", f"{peer[best] * 1e3:.0f}", best, f"{peer[best] / own:.1f}")
