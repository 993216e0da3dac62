import jax
import jax.numpy as jnp
import numpy as np
import onnx
import pytest
from jax.test_util import check_grads

from gazeveil.learning.models import network
from gazeveil.networks.export import export
from gazeveil.networks.inference import Graph
from gazeveil.networks.layers import Tape, initial_params
from gazeveil.networks.recurrence import lstm_states
from gazeveil.networks.training import Schedule, outputs, train


@pytest.mark.parametrize(
    ("name", "shape"),
    [("compact", (1, 5)), ("cnn", (13, 3)), ("cnn", (1, 9)), ("lstm", (13, 3)), ("transformer", (13, 3))],
)
def test_onnx_gives_the_networks_outputs(name, shape, rng):
    net = network(name, 3, private=False)
    params = jax.tree.map(lambda p: p + rng.normal(0, 0.05, p.shape).astype(np.float32), initial_params(net, shape, 0))
    model = export(lambda x: {"logits": net(Tape(params), x)}, "x", shape)
    x = rng.normal(size=(7, *shape)).astype(np.float32)
    np.testing.assert_allclose(Graph(model)(x, "logits"), outputs(net, params, x), atol=1e-4)
    onnx.checker.check_model(model, full_check=True)
    operators = {node.op_type for node in onnx.load_from_string(model).graph.node}
    assert not operators & {"Loop", "Scan", "If"}
    assert ("LSTM" in operators) == (name == "lstm")


def test_the_lstms_backward_pass_matches_finite_differences(rng):
    x, weights, bias = (jnp.asarray(rng.normal(size=shape), jnp.float32) for shape in ((5, 2), (5, 12), (12,)))
    check_grads(lstm_states, (x, weights, bias, jnp.zeros((5, 12))), 1, modes=["rev"], eps=1e-2, atol=5e-3, rtol=5e-3)


def test_a_convolution_matches_numpys(rng):
    x, kernel = rng.normal(size=(20, 1)), rng.normal(size=(3, 1))
    found = Tape({"c": (kernel, np.zeros(1))}).convolve("c", jnp.asarray(x), 1, kernel=3, padding=1)
    np.testing.assert_allclose(found[:, 0], np.correlate(x[:, 0], kernel[:, 0], "same"), atol=1e-5)


def test_training_learns_what_no_line_separates(rng):
    x = rng.normal(size=(600, 1, 2)).astype(np.float32)
    labels = (x[:, 0].prod(axis=1) > 0).astype(int)
    net = network("compact", 2, private=False)
    params = train(net, Schedule(rate=0.03), x[:400], labels[:400], np.arange(100), 0)
    assert (outputs(net, params, x[400:]).argmax(axis=1) == labels[400:]).mean() > 0.9


def test_early_stopping_keeps_noise_from_being_memorised(rng):
    x, labels = rng.normal(size=(120, 1, 40)).astype(np.float32), rng.integers(2, size=120)
    net = network("compact", 2, private=False)
    params = train(net, Schedule(rate=0.003, epochs=300), x, labels, np.arange(40), 0)
    assert (outputs(net, params, x).argmax(axis=1) == labels).mean() < 0.95
