"""Encoders, from points to vectors whose dot products are a kernel, and the vectors' algebra."""

from ssp_explorer.vsa import phases
from ssp_explorer.vsa.algebra import Convolution, Hadamard
from ssp_explorer.vsa.codes import FloatCode, ScatterCode, ThermometerCode
from ssp_explorer.vsa.decoding import Decoder
from ssp_explorer.vsa.encoder import Encoder, linear_form, quadratic_form
from ssp_explorer.vsa.fourier import FourierEncoder
from ssp_explorer.vsa.functions import VectorFunction
from ssp_explorer.vsa.lattice import LatticeEncoder
from ssp_explorer.vsa.power import PowerEncoder, hexagonal_ssp, random_ssp
from ssp_explorer.vsa.shapes import overlap, region, trajectory
from ssp_explorer.vsa.symbols import Vocabulary

__all__ = [
    "Convolution",
    "Decoder",
    "Encoder",
    "FloatCode",
    "FourierEncoder",
    "Hadamard",
    "LatticeEncoder",
    "PowerEncoder",
    "ScatterCode",
    "ThermometerCode",
    "VectorFunction",
    "Vocabulary",
    "hexagonal_ssp",
    "linear_form",
    "overlap",
    "phases",
    "quadratic_form",
    "random_ssp",
    "region",
    "trajectory",
]
