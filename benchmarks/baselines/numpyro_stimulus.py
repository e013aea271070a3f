"""The stimulus LBA in NumPyro, with its default priors, a 2 s deadline and a dense metric.

Usage: python numpyro_stimulus.py OBSERVED.tsv WARMUP ACCEPTANCE.
Prints JSON. Compiling is not timed.
"""

import json
import os
import sys
import time

os.environ.update(OMP_NUM_THREADS="1", XLA_FLAGS="--xla_cpu_multi_thread_eigen=false")

import arviz as az
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jax.scipy.stats import norm
from numpyro import distributions
from numpyro.infer import MCMC, NUTS, init_to_median

numpyro.enable_x64()
EARLIEST, LATEST, CONTAMINANT = 0.2, 2.0, 0.02
STIMULI, RESPONSES = ["repeat", "lure", "foil"], ["old", "similar", "new"]


def evaluate_accumulators(t, drift, start, boundary, wins):
    """Return each accumulator's density where `wins`, and its survival function elsewhere."""
    t = jnp.maximum(t, 1e-6)
    high = boundary / t - drift
    low = high - start / t
    sign = jnp.where(wins, -1.0, 1.0)
    upper, lower = (0.5 * jax.lax.erfc(-sign * z / np.sqrt(2)) for z in (high, low))
    pdf_difference = norm.pdf(low) - norm.pdf(high)
    survival = t * (high * upper - low * lower - pdf_difference)
    return jnp.where(wins, drift * (lower - upper) + pdf_difference, survival) / start


def define_model(rt, stimulus, wins, weight, misses):
    drift = numpyro.sample("drift", distributions.Normal(1, 2).expand([3, 3]))
    mean_boundary = numpyro.sample("boundary", distributions.LogNormal(np.log(2), 0.5))
    log_height = numpyro.sample("log_height", distributions.ZeroSumNormal(0.5, (3,)))
    boundary = 3 * mean_boundary * jax.nn.softmax(log_height)
    numpyro.deterministic("head_start", mean_boundary - boundary)
    logit = numpyro.sample("logit", distributions.Normal(-0.5, 1).expand([3]))
    start = numpyro.deterministic("start", boundary * jax.nn.sigmoid(logit))
    ndt = numpyro.sample("ndt", distributions.LogNormal(np.log(0.35), 0.5))
    lapse = numpyro.sample("lapse", distributions.Beta(0.5, 1.0))

    p_negative = norm.cdf(-drift).prod(axis=1)
    early, late = (
        (evaluate_accumulators(t - ndt, drift, start, boundary, False).prod(axis=1) - p_negative)
        / (1 - p_negative)
        for t in (EARLIEST, LATEST)
    )
    race = evaluate_accumulators(rt[:, None] - ndt, drift[stimulus], start, boundary, wins).prod(
        axis=1
    )
    density = (1 - CONTAMINANT) * race / (1 - p_negative[stimulus]) + CONTAMINANT / 3 / (
        LATEST - EARLIEST
    )
    p_race = (1 - lapse) * (1 - CONTAMINANT)
    log_normalizer = jnp.log1p(-p_race * (1 - early))
    numpyro.factor("answers", weight @ (jnp.log((1 - lapse) * density) - log_normalizer[stimulus]))
    numpyro.factor("misses", misses @ (jnp.log(lapse + p_race * late) - log_normalizer))


def build_arrays(trials):
    """Pad a participant's trials to a fixed length, so that the chain is compiled only once."""
    stimulus = pd.Index(STIMULI).get_indexer(trials["stimulus"])
    missed = trials["rt"].isna().to_numpy()
    wins = trials["response"].fillna("old").to_numpy()[:, None] == np.array(RESPONSES)
    columns = (trials["rt"].fillna(1).to_numpy(), stimulus, wins, 1.0 - missed)
    padded = [np.resize(column, (108, *column.shape[1:])) for column in columns]
    padded[3][len(trials) :] = 0
    return (*padded, np.bincount(stimulus[missed], minlength=3).astype(float))


@jax.jit
def sample_chain(key, data):
    kernel = NUTS(
        define_model,
        dense_mass=True,
        target_accept_prob=float(sys.argv[3]),
        init_strategy=init_to_median,
    )
    sampler = MCMC(kernel, num_warmup=int(sys.argv[2]), num_samples=1000, progress_bar=False)
    sampler.run(key, *data, extra_fields=("diverging",))
    draws = sampler.get_samples()
    columns = [
        draws["drift"].reshape(-1, 9),
        *(draws[name] for name in ("head_start", "start", "boundary", "ndt", "lapse")),
    ]
    return jnp.column_stack(columns), sampler.get_extra_fields()["diverging"]


participants = {
    name: build_arrays(t) for name, t in pd.read_csv(sys.argv[1], sep="\t").groupby("participant")
}
keys = jax.random.split(jax.random.PRNGKey(1), 4)
compiled = sample_chain.lower(keys[0], next(iter(participants.values()))).compile()
fits = []
for name, data in participants.items():
    start_seconds = time.process_time()
    draws, divergent = zip(*(jax.device_get(compiled(key, data)) for key in keys), strict=True)
    seconds = time.process_time() - start_seconds
    by_parameter = np.moveaxis(np.array(draws), -1, 0)
    fits.append(
        {
            "subject": name,
            "min_ess_per_cpu_s": min(float(az.ess(x)) for x in by_parameter) / seconds,
            "divergences": int(np.sum(divergent)),
            "mean": dict(enumerate(by_parameter.mean(axis=(1, 2)))),
            "mcse_mean": {i: float(np.squeeze(az.mcse(x))) for i, x in enumerate(by_parameter)},
        }
    )
print(json.dumps({"fits": fits}))
