"""`Prior`: all that one fit learns from the visits. With them, it decides the map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model.basis import choose_basis
from ssp_explorer.model.blocks import choose_blocks, choose_crossings, track_blocks
from ssp_explorer.model.fitting import Fit
from ssp_explorer.model.intake import COARSE_CELLS
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.likelihood import Likelihood
from ssp_explorer.model.roughness import roughness_map
from ssp_explorer.model.visits import POSITION, TIME, cells_of

NEGLIGIBLE = 0.05  # of the variance between the tracks: detail that is not worth modelling


@dataclass(frozen=True)
class Prior:
    """It is saved with the visits, so that a restored model gives the same map."""

    kernel: Hyperparameters
    box: Floats  # (2, 2); what the features cover
    time: float  # of the latest visit
    roughness: Floats  # see `roughness_map`
    tolerance: float  # a variance that is too small for the regression to resolve
    fine_tolerance: float  # likewise, for the tiles
    tiled: bool = True

    @classmethod
    def fit(cls, coarse: Floats, fine: Floats, box: Floats, side: float, finest: float) -> Prior:
        """The prior for these two tables of visits, on a site of that `side`.

        The tiles are to keep detail that is `finest` metres across.
        """
        fit, time = Fit(coarse, side), float(coarse[:, TIME].max()) if len(coarse) else 0.0
        kernel, roughness = fit.prior(), np.ones((1, 1))
        if fit.varies and len(coarse) > 1:
            likelihood = Likelihood(choose_blocks(coarse, fine), fit.mean, fit.spread)
            pairs = choose_crossings(coarse, side / COARSE_CELLS)
            crossings = Likelihood(pairs, fit.mean, fit.spread, paired=True) if len(pairs) else None
            kernel = fit.most_probable(likelihood, crossings)
            # The whole track gives the pattern. The fit's blocks span the gaps, so give the level.
            along = Likelihood(track_blocks(coarse), fit.mean, fit.spread)
            roughness, level = _roughness(along, kernel, box), _roughness(likelihood, kernel, box)
            roughness *= np.exp(np.log(level / roughness).mean())
        # However little ground the visits cover, the map must fit them to within a few cells.
        gap = min(_typical_gap(kernel, coarse, box), 2 * side / COARSE_CELLS)
        tolerance, on_track = _tolerance(kernel, gap), _tolerance(kernel, min(gap, finest))
        kernel = replace(kernel, crowding=_crowding(kernel, coarse, box, tolerance))
        return cls(kernel, box, time, roughness, tolerance, on_track)

    def state(self) -> dict[str, Floats]:
        """The prior, as named arrays."""
        kept = {f"kernel_{name}": value for name, value in asdict(self.kernel).items()}
        kept.update(
            (f"prior_{field.name}", getattr(self, field.name)) for field in fields(self)[1:]
        )
        return {name: np.array(value, dtype=float) for name, value in kept.items()}

    @classmethod
    def restored(cls, state: Mapping[str, Floats]) -> Prior:
        """The prior whose `state` that is."""
        terms = {
            field.name: state[f"kernel_{field.name}"].tolist() for field in fields(Hyperparameters)
        }
        terms["stretch"] = tuple(terms["stretch"])
        box, time, roughness, *tolerances, tiled = (
            state[f"prior_{f.name}"] for f in fields(cls)[1:]
        )
        tolerance, fine = map(float, tolerances)
        return cls(
            Hyperparameters(**terms), box, float(time), roughness, tolerance, fine, bool(tiled)
        )


def _roughness(blocks: Likelihood, kernel: Hyperparameters, box: Floats) -> Floats:
    points = blocks.blocks[..., POSITION].reshape(-1, 2)
    return roughness_map(points, blocks.errors(kernel).ravel(), box)


def _crowding(kernel: Hyperparameters, visits: Floats, box: Floats, tolerance: float) -> float:
    """How many visits lie within one of the features' shortest waves, on average."""
    if not len(visits):
        return 1.0
    wavelength = 2 * np.pi / choose_basis("lattice", kernel, box, tolerance).frequencies.max()
    return len(visits) / len(np.unique(cells_of(visits[:, POSITION] @ kernel.warp, wavelength)))


def _typical_gap(kernel: Hyperparameters, visits: Floats, box: Floats) -> float:
    """The warped distance to the nearest visit, on the better known ground."""
    if not len(visits):
        return float(np.ptp(box, axis=1).max())
    probes = np.random.default_rng(0).uniform(box[:, 0], box[:, 1], (256, 2))
    tree = cKDTree(visits[:, POSITION] @ kernel.warp, balanced_tree=False)
    return float(np.quantile(tree.query(probes @ kernel.warp)[0], 0.25))


def _tolerance(kernel: Hyperparameters, gap: float) -> float:
    """A small part of the variance that a visit leaves, that far away."""
    shared = kernel.covariance(np.array(gap)) ** 2 / kernel.variance
    return NEGLIGIBLE * float(kernel.variance - shared)
