"""Draws docs/images/kernels.png: each encoder's kernel, measured from its vectors."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from ssp_explorer import vsa
from ssp_explorer.arrays import Grid
from ssp_explorer.vsa import phases
from ssp_explorer.vsa.codes import LevelCode

REACH = 6.0  # length scales each side of the origin
DIM = 1024
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "kernels.png"


def power(inputs: int, distribution: phases.Distribution) -> vsa.PowerEncoder:
    return vsa.PowerEncoder(vsa.Convolution(DIM), inputs, phases=distribution)


def curves() -> dict[str, vsa.PowerEncoder | LevelCode]:
    line = [(-REACH, REACH)]
    return {
        "thermometer": vsa.ThermometerCode(line),
        "float": vsa.FloatCode(line),
        "scatter": vsa.ScatterCode(line, DIM),
        "uniform, Hadamard": vsa.PowerEncoder(vsa.Hadamard(DIM), 1),
        "uniform, 32 blocks": vsa.PowerEncoder(vsa.Convolution(DIM, blocks=32), 1),
        "uniform, SSP": vsa.random_ssp(1, DIM),
        "gaussian": power(1, phases.gaussian()),
        "laplace": power(1, phases.laplace()),
        "triangular": power(1, phases.triangular()),
        "discrete(5)": power(1, phases.discrete(5)),
    }


def maps() -> dict[str, vsa.Encoder]:
    cell = 4 * np.eye(2)
    return {
        "random_ssp": vsa.random_ssp(2, DIM),
        "hexagonal_ssp": vsa.hexagonal_ssp(DIM // 6),
        "hexagonal, one module": power(2, phases.hexagonal([2.0], [0.0])),
        "lattice": power(2, phases.lattice(cell)),
        "lattice, coherence 3": power(2, phases.lattice(cell, coherence=3)),
    }


def draw_curve(axes: Axes, encoder: vsa.PowerEncoder | LevelCode) -> None:
    xs = np.linspace(-REACH, REACH, 241)
    axes.plot(xs, encoder.encode(xs) @ encoder.encode([0])[0], linewidth=2, label="measured")
    axes.plot(xs, encoder.kernel([0], xs)[0], "k--", linewidth=0.8, label="closed form")
    axes.set(ylim=(-0.35, 1.05), yticks=[0, 1])


def draw_map(axes: Axes, encoder: vsa.Encoder) -> None:
    xs = np.linspace(-REACH, REACH, 81)
    values = vsa.linear_form(encoder, encoder.encode(np.zeros((1, 2))), Grid(xs, xs))
    extent = (-REACH, REACH, -REACH, REACH)
    axes.set(xticks=[-5, 0, 5], yticks=[-5, 0, 5])
    axes.imshow(values.reshape(81, 81), "RdBu_r", vmin=-1, vmax=1, origin="lower", extent=extent)


def main() -> None:
    figure = Figure(figsize=(10, 5.2), constrained_layout=True)
    panels = figure.subplots(3, 5, gridspec_kw={"height_ratios": [2, 2, 3]}).ravel()
    for axes, (title, curve) in zip(panels, curves().items()):
        draw_curve(axes, curve)
        axes.set_title(title, fontsize=10)
    for axes, (title, encoder) in zip(panels[10:], maps().items()):
        draw_map(axes, encoder)
        axes.set_title(title, fontsize=10)
    panels[0].legend(loc="lower center", frameon=False, fontsize=8)
    figure.savefig(PICTURE, dpi=90)
    Image.open(PICTURE).convert("RGB").quantize(128).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
