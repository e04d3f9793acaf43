"""Shapes and frames."""
