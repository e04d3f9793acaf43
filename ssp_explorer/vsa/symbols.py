"""Symbols bound to positions, and to the steps of a sequence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, whole
from ssp_explorer.vsa.algebra import Vectors
from ssp_explorer.vsa.decoding import Decoder
from ssp_explorer.vsa.power import PowerEncoder


class Vocabulary:
    """A random unitary vector for each name, and memories that bind them to an encoder's points."""

    def __init__(self, encoder: PowerEncoder, names: Sequence[str], *, seed: int = 0) -> None:
        self.encoder, self.names = encoder, list(names)
        if not self.names or len(set(self.names)) != len(self.names):
            raise ValueError(f"names must be distinct, and at least one, got {self.names}")
        self._algebra = encoder.algebra
        # A child stream: under the encoder's own seed, a symbol would repeat a base vector.
        rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
        *symbols, self._key = self._algebra.unitary(len(self.names) + 1, seed=rng)
        self._symbols = np.array(symbols)

    def __getitem__(self, name: str) -> Vectors:
        """The name's (dim,) vector."""
        if name not in self.names:
            raise ValueError(f"name must be one of {self.names}, got {name!r}")
        return np.array(self._symbols[self.names.index(name)])

    def nearest(self, vector: Vectors) -> tuple[str, float]:
        """The name most like a (dim,) vector, and its similarity: near 0 if none is in there."""
        scores = self._algebra.similarity(self._symbols, self._algebra.check(vector, single=True))
        return self.names[int(np.argmax(scores))], float(scores.max())

    def place(self, names: Sequence[str], points: ArrayLike) -> Vectors:
        """One vector for a scene: each of n names bound to its row of (n, inputs) points."""
        return self._store(names, self.encoder.vectors(points))

    def what(self, scene: Vectors, point: ArrayLike) -> tuple[str, float]:
        """The name at a point of a scene, and its similarity: near 1 if it is there."""
        return self.nearest(self._algebra.unbind(scene, self.encoder.vector(point)))

    def where(self, scene: Vectors, name: str, decoder: Decoder, *, count: int = 1) -> Floats:
        """The (count, inputs) points at which a scene holds the name."""
        if decoder.encoder is not self.encoder:
            raise ValueError("the decoder must be of the vocabulary's own encoder")
        places = self._algebra.unbind(scene, self[name])
        return decoder.decode_bundle(places, count, signed=False)[0]

    def store_sequence(self, names: Sequence[str]) -> Vectors:
        """Trajectory association: the sum of item i bound to the i-th power of one key."""
        return self._store(names, self._loci(len(names)))

    def recall_sequence(self, trace: Vectors, length: int) -> list[str]:
        """The first `length` names of a stored sequence."""
        items = self._algebra.unbind(self._algebra.check(trace, single=True), self._loci(length))
        return [self.nearest(item)[0] for item in items]

    def _loci(self, length: int) -> Vectors:
        return self._algebra.power(self._key, np.arange(whole(length, "length")))

    def _store(self, names: Sequence[str], places: Vectors) -> Vectors:
        if len(names) != len(places):
            raise ValueError(f"expected a point for each of {len(names)} names, got {len(places)}")
        symbols = np.reshape([self[name] for name in names], places.shape)
        return self._algebra.bundle(self._algebra.bind(symbols, places))
