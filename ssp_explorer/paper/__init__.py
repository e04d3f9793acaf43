"""The experiment of Furlong, Stewart and Eliasmith's paper on SSP-MI, and its two models."""
