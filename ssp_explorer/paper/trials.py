"""The paper's protocol: one trial of a method on a function, and many of them in parallel."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ssp_explorer.arrays import Floats
from ssp_explorer.paper.functions import GRID, Function
from ssp_explorer.paper.gp import ExactGP
from ssp_explorer.paper.ssp import PaperSsp
from ssp_explorer.planning.search import Search, Surrogate

INITIAL, BUDGET = 10, 250
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Method:
    """A way to search. Without a `surrogate`, which is made from candidates and a seed: ours."""

    name: str
    surrogate: Callable[[Floats, int], Surrogate] | None = None
    encoder: str | None = None
    continuous: bool = False
    noise: float = 0.0  # the readings' deviation, as a share of the function's over the grid


class Trace(NamedTuple):
    """One entry for each sample after the initial ones: (samples,), or (trials, samples)."""

    regret: Floats  # the best candidate's value less the sample's, both without noise
    seconds: Floats  # processor time since the start of the trial

    @property
    def average_regret(self) -> Floats:
        """The paper's R_t."""
        return np.asarray(self.regret.cumsum(axis=-1) / np.arange(1, self.regret.shape[-1] + 1))

    @property
    def best_regret(self) -> Floats:
        """The regret of the best sample so far."""
        return np.asarray(np.minimum.accumulate(self.regret, axis=-1))


Results = dict[Function, dict[Method, Trace]]


def _exact_gp(candidates: Floats, seed: int) -> ExactGP:
    return ExactGP(candidates)


GP_MI = Method("GP-MI", _exact_gp)
SSP_MI = Method("SSP-MI", PaperSsp)
OURS = Method("Ours")


def run_trial(function: Function, method: Method, seed: int, budget: int = BUDGET) -> Trace:
    """One search. A seed gives every method the same initial points and the same noise."""
    truth = function(function.candidates())
    errors = np.random.default_rng([seed, 1]).normal(size=INITIAL + budget)
    errors *= method.noise * truth.std()
    values, seconds = np.empty((2, INITIAL + budget))
    make = method.surrogate
    start = time.process_time()
    search = Search(
        function.bounds,
        initial=INITIAL,
        grid=GRID,
        encoder=method.encoder,
        continuous=method.continuous,
        surrogate=(lambda candidates: make(candidates, seed)) if make else None,
        seed=seed,
    )
    for step, error in enumerate(errors):
        point = search.ask()
        values[step] = function(point[None])[0]
        search.tell(point, values[step] + error)
        seconds[step] = time.process_time() - start
    return Trace(truth.max() - values[INITIAL:], seconds[INITIAL:])


def run_trials(
    functions: Sequence[Function],
    methods: Sequence[Method],
    seeds: Sequence[int],
    *,
    budget: int = BUDGET,
    jobs: int | None = None,
) -> Results:
    """Every method on every function with every seed, in `jobs` processes, with a progress bar."""
    tasks = list(product(functions, methods, seeds))
    with _workers(jobs) as pool:
        pending = pool.map(partial(run_trial, budget=budget), *zip(*tasks))
        traces = np.array(list(tqdm(pending, "Trials", len(tasks), unit="trial", mininterval=0.5)))
    blocks = traces.reshape(len(functions), len(methods), len(seeds), 2, budget)
    return {
        function: {method: Trace(*block.swapaxes(0, 1)) for method, block in zip(methods, row)}
        for function, row in zip(functions, blocks)
    }


@contextmanager
def _workers(jobs: int | None) -> Iterator[ProcessPoolExecutor]:
    """Fresh processes with one BLAS thread each, which leave Ctrl-C to their parent."""
    unset = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    pool = ProcessPoolExecutor(
        jobs, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        for name in unset:
            del os.environ[name]
