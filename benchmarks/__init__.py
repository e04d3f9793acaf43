"""Measurements behind the figures in docs/. Run each as `python -m benchmarks.NAME`."""

import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every figure is for one core

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
