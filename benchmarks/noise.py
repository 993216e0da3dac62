"""Secure Gaussian noise for a vector, beside OpenDP's samplers, on one core."""

import common

common.use_one_core()

import numpy as np
import opendp.prelude as dp
from scipy.stats import ks_2samp

from gazeveil.privacy.noise import Noise

COUNT, SIGMA = 100_000, 1000.0
dp.enable_features("contrib")
zeros = np.zeros(COUNT)
own = common.best_seconds(lambda: Noise().gaussian(zeros, SIGMA))
common.header("Sampler", "ns a value", "Ratio", "Standard deviation", "Kolmogorov-Smirnov p against ours")
common.row("gazeveil", f"{own / COUNT * 1e9:.0f}", "", f"{Noise().gaussian(zeros, SIGMA).std():.0f}", "")
for kind, atom in ((float, dp.atom_domain(T=float, nan=False)), (int, dp.atom_domain(T=int))):
    sampler = dp.m.make_gaussian(dp.vector_domain(atom), dp.l2_distance(T=kind), scale=SIGMA)
    values = [kind(0)] * COUNT
    peer = common.best_seconds(lambda s=sampler, v=values: s(v), 1)
    theirs = np.array(sampler(values))
    # Our outputs lie on a grid, so the noise is compared around inputs that do not.
    shift = np.random.default_rng(0).uniform(-SIGMA, SIGMA, COUNT)
    p = ks_2samp(Noise().gaussian(shift, SIGMA) - shift, theirs).pvalue
    common.row(
        f"OpenDP, {kind.__name__}", f"{peer / COUNT * 1e9:.0f}", f"{peer / own:.0f}", f"{theirs.std():.0f}", f"{p:.2f}"
    )
