"""Encoders, from points to vectors whose dot products are a kernel, and the vectors' algebra."""

from ssp_explorer.vsa import phases
from ssp_explorer.vsa.algebra import Convolution, Hadamard
from ssp_explorer.vsa.encoder import Encoder, linear_form, quadratic_form
from ssp_explorer.vsa.fourier import FourierEncoder
from ssp_explorer.vsa.lattice import LatticeEncoder
from ssp_explorer.vsa.power import PowerEncoder, hexagonal_ssp, random_ssp

__all__ = [
    "Convolution",
    "Encoder",
    "FourierEncoder",
    "Hadamard",
    "LatticeEncoder",
    "PowerEncoder",
    "hexagonal_ssp",
    "linear_form",
    "phases",
    "quadratic_form",
    "random_ssp",
]
