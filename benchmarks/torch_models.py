"""The three networks in PyTorch, for the peers, with gazeveil's weights copied in."""

import numpy as np
import torch
from opacus.layers import DPLSTM
from torch import nn
from torch.nn import functional


def dense(params, name):
    weights, bias = (torch.tensor(np.array(part)) for part in params[name])
    layer = nn.Linear(*weights.shape)
    layer.load_state_dict({"weight": weights.T, "bias": bias})
    return layer


class Head(nn.Sequential):
    def __init__(self, params):
        super().__init__(dense(params, "hidden"), nn.ReLU(), dense(params, "output"))


class Cnn(nn.Module):
    def __init__(self, params):
        super().__init__()
        layers = []
        for name in ("conv0", "conv1"):
            weights, bias = (torch.tensor(np.array(part)) for part in params[name])
            layer = nn.Conv1d(len(weights) // 10, 64, 10, padding=5)
            layer.load_state_dict({"weight": weights.reshape(10, -1, 64).permute(2, 1, 0), "bias": bias})
            layers += [layer, nn.ReLU()]
        self.body, self.head = nn.Sequential(*layers, nn.MaxPool1d(2)), Head(params)

    def forward(self, x):
        return self.head(self.body(x.transpose(1, 2)).transpose(1, 2).flatten(1))


class Lstm(nn.Module):
    def __init__(self, params, private=False):
        super().__init__()
        state = {}
        for layer in range(6):
            # From input, output, forget, cell to PyTorch's input, forget, cell, output.
            weights, bias = (
                torch.tensor(np.concatenate([np.split(np.array(part), 4, axis=-1)[i] for i in (0, 2, 3, 1)], axis=-1))
                for part in params[f"lstm{layer}"]
            )
            state |= {f"weight_ih_l{layer}": weights[:-128].T, f"weight_hh_l{layer}": weights[-128:].T}
            state |= {
                f"bias_ih_l{layer}": bias,
                f"bias_hh_l{layer}": torch.tensor([0.0, 1, 0, 0]).repeat_interleave(128),
            }
        self.body = (DPLSTM if private else nn.LSTM)(state["weight_ih_l0"].shape[1], 128, 6, batch_first=True)
        self.body.load_state_dict(state)
        self.head = Head(params)

    def forward(self, x):
        return self.head(self.body(x)[0].mean(1))


class Transformer(nn.Module):
    def __init__(self, params):
        super().__init__()
        self.layers = nn.ModuleDict({name: dense(params, name) for name in params})
        self.relus = nn.ModuleList([nn.ReLU(), nn.ReLU()])

    def forward(self, x):
        batch, steps, _ = x.shape
        angles = torch.arange(steps)[:, None] / 10_000 ** (torch.arange(32) / 32)
        x = self.layers["embed"](x) + torch.hstack([angles.sin(), angles.cos()])
        for block in range(2):
            heads = self.layers[f"attend{block}"](x).reshape(batch, steps, 12, 16).transpose(1, 2)
            attended = functional.scaled_dot_product_attention(*heads.split(4, dim=1)).transpose(1, 2).flatten(2)
            x = functional.layer_norm(x + self.layers[f"mix{block}"](attended), (64,))
            hidden = self.relus[block](self.layers[f"widen{block}"](x))
            x = functional.layer_norm(x + self.layers[f"narrow{block}"](hidden), (64,))
        return self.layers["output"](x.mean(1))


MODELS = {"cnn": Cnn, "transformer": Transformer, "lstm": Lstm}
