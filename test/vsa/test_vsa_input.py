"""Bad input is refused with its cause."""

import numpy as np
import pytest

from ssp_explorer import vsa
from ssp_explorer.vsa import phases

BOX = [(0, 4), (0, 4)]
SSP = vsa.random_ssp(2, 33)
WORDS = vsa.Vocabulary(SSP, ["a", "b"])
WRONG_SHAPE = phases.Distribution(lambda rng, shape: np.ones((2, 2)))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vsa.Hadamard(2.5), "dim must be an integer"),
        (lambda: vsa.Convolution(10, blocks=3), "equal blocks"),
        (lambda: vsa.random_ssp(2, 33, length_scale=[1, 2, 3]), "each of 2 inputs"),
        (lambda: vsa.random_ssp(2, 33, length_scale=0), "above zero"),
        (lambda: SSP.encode([[1, 2, 3]]), r"shape \(n, 2\)"),
        (lambda: SSP.encode([[1, np.nan]]), "finite"),
        (lambda: SSP.vector(BOX), "one point"),
        (lambda: SSP.algebra.bind(np.ones(33), np.ones(32)), "shape"),
        (lambda: SSP.algebra.inverse(np.ones(33, complex)), "must be float"),
        (lambda: SSP.algebra.power(np.ones(33), 0.5), "unitary"),
        (lambda: vsa.PowerEncoder(SSP.algebra, 2, phases=WRONG_SHAPE), "drawn with shape"),
        (lambda: vsa.PowerEncoder(SSP.algebra, 3, phases=phases.lattice(np.eye(2))), "2 inputs"),
        (lambda: vsa.PowerEncoder.from_bases(SSP.algebra, SSP.bases).kernel(BOX, BOX), "closed"),
        (lambda: phases.lattice([(1, 1), (2, 2)]), "independent rows"),
        (lambda: phases.hexagonal([1, 2], [0]), "radii and angles"),
        (lambda: phases.discrete(1), "period"),
        (lambda: vsa.ThermometerCode([(0, 1)] * 5), "joint=False"),
        (lambda: vsa.FloatCode(BOX, 4, width=4), "units"),
        (lambda: vsa.ScatterCode(BOX, flip=0.7), "probability"),
        (lambda: vsa.VectorFunction.from_samples(SSP, BOX, [1, np.nan]), "values must be finite"),
        (lambda: vsa.region(SSP, BOX) + vsa.region(vsa.hexagonal_ssp(2), BOX), "same encoder"),
        (lambda: vsa.region(SSP, BOX, lambda points: True), "contains must return"),
        (lambda: vsa.trajectory(SSP, [(0, 0)]), "2 waypoints"),
        (lambda: vsa.Decoder(SSP, [(0, 1e5)] * 2), "anchors"),
        (lambda: vsa.Decoder(SSP, BOX).decode(np.zeros(33)), "no points"),
        (lambda: vsa.Vocabulary(SSP, ["a", "a"]), "distinct"),
        (lambda: WORDS["c"], "one of"),
        (lambda: WORDS.place(["a"], BOX), "a point for each"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
