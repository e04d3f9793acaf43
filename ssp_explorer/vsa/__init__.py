"""Encoders: from points to vectors whose dot products are a kernel."""

from ssp_explorer.vsa.encoder import Encoder, linear_form, quadratic_form
from ssp_explorer.vsa.fourier import FourierEncoder
from ssp_explorer.vsa.lattice import LatticeEncoder

__all__ = ["Encoder", "FourierEncoder", "LatticeEncoder", "linear_form", "quadratic_form"]
