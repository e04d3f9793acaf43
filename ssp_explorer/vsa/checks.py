"""The checks on sizes and scales that the encoders share."""

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_floats


def per_input(values: ArrayLike, inputs: int, name: str) -> Floats:
    """One positive number, or one for each input, as (inputs,)."""
    array = as_floats(values, name)
    if array.shape not in ((), (inputs,)) or not (np.isfinite(array) & (array > 0)).all():
        raise ValueError(
            f"{name} must be one finite number above zero, or one for each of {inputs} inputs, "
            f"got {array.tolist()}"
        )
    return np.full(inputs, array)


def as_matrix(values: ArrayLike, name: str) -> Floats:
    """`values` as a finite (k, inputs) array that is not empty."""
    array = as_floats(values, name)
    if array.ndim != 2 or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, with shape (k, inputs), got {array.shape}")
    return array
