"""Readings in; mean and variance out."""

from ssp_explorer.model.field import FieldModel
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.regression import BayesianLinearRegression

__all__ = ["BayesianLinearRegression", "FieldModel", "Hyperparameters"]
