"""A JAX function of one example, as an ONNX graph over a batch.

The graph keeps to opset 15 and to operators that Unity Sentis runs: no loops, and the native LSTM.
Whatever does not depend on the input is computed here and stored; every other value has the batch as
an extra first axis.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import onnx
from jax import Array
from onnx import helper, numpy_helper

OPSET = 15
_ELEMENTWISE = {
    "abs": "Abs", "add": "Add", "and": "And", "asinh": "Asinh", "atan": "Atan", "cos": "Cos", "div": "Div",
    "eq": "Equal", "exp": "Exp", "ge": "GreaterOrEqual", "gt": "Greater", "le": "LessOrEqual", "log": "Log",
    "lt": "Less", "max": "Max", "min": "Min", "mul": "Mul", "neg": "Neg", "not": "Not", "or": "Or",
    "sin": "Sin", "sqrt": "Sqrt", "stop_gradient": "Identity", "sub": "Sub", "tanh": "Tanh",
}  # fmt: skip


@dataclass(frozen=True)
class _Value:
    """A tensor that depends on the input, and its shape for one example."""

    name: str
    shape: tuple[int, ...]


def export(
    function: Callable[[Array], Mapping[str, Array]],
    input_name: str,
    shape: tuple[int, ...],
    metadata: Mapping[str, str] | None = None,
) -> bytes:
    """The graph of `function`, with an output for each entry of its result."""
    traced, results = jax.make_jaxpr(function, return_shape=True)(np.zeros(shape, np.float32))
    graph = _Graph()
    values = graph.trace(traced, [_Value(input_name, shape)])
    outputs = []
    for name, value in zip(sorted(results), values, strict=True):
        graph.nodes.append(helper.make_node("Identity", [value.name], [name]))
        outputs.append(_batch_of(name, value.shape))
    body = helper.make_graph(graph.nodes, "gazeveil", [_batch_of(input_name, shape)], outputs, graph.constants)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)
    helper.set_model_props(model, dict(metadata or {}))
    return bytes(model.SerializeToString())


def _batch_of(name: str, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])


def _int64(values: Sequence[int]) -> Any:
    return np.array(values, np.int64)


class _Graph:
    """Each public method but `trace` and `node` converts the JAX primitive of its name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def trace(self, closed: Any, inputs: Sequence[Any]) -> list[Any]:
        jaxpr = closed.jaxpr
        known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *inputs], strict=True))

        def read(var: Any) -> Any:
            return np.asarray(var.val, var.aval.dtype) if hasattr(var, "val") else known[var]

        needed = {var for var in jaxpr.outvars if not hasattr(var, "val")}
        live = []
        for equation in reversed(jaxpr.eqns):
            if needed.intersection(equation.outvars):
                live.append(equation)
                needed.update(var for var in equation.invars if not hasattr(var, "val"))
        for equation in reversed(live):
            results = self._convert(equation, [read(var) for var in equation.invars])
            known.update(zip(equation.outvars, results, strict=True))
        return [read(var) for var in jaxpr.outvars]

    def _convert(self, equation: Any, args: list[Any]) -> list[Any]:
        primitive, params = equation.primitive, equation.params
        shape = tuple(equation.outvars[0].aval.shape)
        if params.get("name") == "lstm_states":
            return [_Value(self._lstm(*args[:3]), shape)]
        if inner := params.get("jaxpr", params.get("call_jaxpr")):
            return self.trace(inner, args)
        if not any(isinstance(arg, _Value) for arg in args):
            result = primitive.bind(*args, **params)
            return [np.asarray(part) for part in (result if primitive.multiple_results else [result])]
        if primitive.name in _ELEMENTWISE:
            return [_Value(self.node(_ELEMENTWISE[primitive.name], *self._aligned(args, shape)), shape)]
        return [_Value(getattr(self, primitive.name)(args, shape, **params), shape)]

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, _Value | str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
                value = self.constants[-1].name
            names.append(value.name if isinstance(value, _Value) else value)
        self.nodes.append(helper.make_node(operator, names, [f"v{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def _aligned(self, args: Sequence[Any], shape: tuple[int, ...]) -> list[Any]:
        """A scalar per example gains axes, or its batch would meet another operand's last axis."""
        scalar = [isinstance(arg, _Value) and len(arg.shape) < len(shape) for arg in args]
        return [self.reshape([a], (1,) * len(shape)) if s else a for a, s in zip(args, scalar, strict=True)]

    def _lstm(self, x: _Value, weights: Any, bias: Any) -> str:
        weights, channels = np.asarray(weights), x.shape[1]
        width = weights.shape[1] // 4
        states = self.node(
            "LSTM",
            self.node("Transpose", x, perm=[1, 0, 2]),
            weights[:channels].T[None],
            weights[channels:].T[None],
            np.concatenate([bias, np.zeros_like(bias)])[None],
            hidden_size=width,
        )
        return self.reshape([self.node("Transpose", states, perm=[2, 0, 1, 3])], (x.shape[0], width))

    def reshape(self, args: list[Any], shape: tuple[int, ...], **_: Any) -> str:
        return self.node("Reshape", args[0], _int64([-1, *shape]))

    squeeze = reshape

    def broadcast_in_dim(
        self, args: list[Any], shape: tuple[int, ...], /, broadcast_dimensions: Sequence[int], **_: Any
    ) -> str:
        sizes = dict(zip(broadcast_dimensions, args[0].shape, strict=True))
        spread = tuple(sizes.get(axis, 1) for axis in range(len(shape)))
        reshaped = self.reshape(args, spread)
        return reshaped if spread == shape else self.node("Expand", reshaped, _int64([1, *shape]))

    def transpose(self, args: list[Any], shape: tuple[int, ...], permutation: Sequence[int]) -> str:
        return self.node("Transpose", args[0], perm=[0, *(axis + 1 for axis in permutation)])

    def slice(self, args: list[Any], shape: tuple[int, ...], strides: Any, **ends: Any) -> str:
        limits = ends["start_indices"], ends["limit_indices"], range(1, len(shape) + 1)
        return self.node("Slice", args[0], *map(_int64, (*limits, strides or [1] * len(shape))))

    def concatenate(self, args: list[Any], shape: tuple[int, ...], dimension: int) -> str:
        return self.node("Concat", *args, axis=dimension + 1)

    def stack(self, args: list[Any], shape: tuple[int, ...], axis: int) -> str:
        part = (*shape[:axis], 1, *shape[axis + 1 :])
        return self.concatenate([self.reshape([arg], part) for arg in args], shape, axis)

    def pad(self, args: list[Any], shape: tuple[int, ...], padding_config: Any) -> str:
        before, after, _ = zip(*padding_config, strict=True)
        return self.node("Pad", args[0], _int64([0, *before, 0, *after]), args[1])

    def reduce_sum(self, args: list[Any], shape: tuple[int, ...], axes: Sequence[int], **_: Any) -> str:
        return self.node("ReduceSum", args[0], _int64(axes) + 1, keepdims=0)

    def reduce_max(self, args: list[Any], shape: tuple[int, ...], axes: Sequence[int], **_: Any) -> str:
        return self.node("ReduceMax", args[0], axes=[axis + 1 for axis in axes], keepdims=0)

    def ne(self, args: list[Any], shape: tuple[int, ...]) -> str:
        if args[0] is args[1]:
            return self.node("IsNaN", args[0])
        return self.node("Not", self.node("Equal", *self._aligned(args, shape)))

    def select_n(self, args: list[Any], shape: tuple[int, ...]) -> str:
        condition, otherwise, then = self._aligned(args, shape)
        return self.node("Where", condition, then, otherwise)

    def convert_element_type(self, args: list[Any], shape: tuple[int, ...], new_dtype: Any, **_: Any) -> str:
        return self.node("Cast", args[0], to=helper.np_dtype_to_tensor_dtype(np.dtype(new_dtype)))

    def dot_general(self, args: list[Any], shape: tuple[int, ...], dimension_numbers: Any, **_: Any) -> str:
        left, right = (len(arg.shape) for arg in args)
        batch = tuple(range(max(right - 2, 0)))
        if dimension_numbers != (((left - 1,), (right - 2,)), (batch, batch)):
            raise NotImplementedError(f"Only a plain matrix product exports, not {dimension_numbers}.")
        return self.node("MatMul", *args)
