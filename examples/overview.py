"""Draw the README's picture from simulated data: python examples/overview.py [FILE]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from PIL import Image

import dmc
from dmc import plot
from dmc.ensemble.api import cluster_ensemble


def with_bicluster(rng: np.random.Generator) -> np.ndarray:
    """Log values in which 40 of 900 genes move together in 20 of 56 samples."""
    values, samples = rng.normal(0, 1, (900, 56)), rng.choice(56, 20, replace=False)
    values[:40, samples] = rng.uniform(-2.5, 2.5, 20) + rng.normal(0, 0.25, (40, 20))
    return values + rng.normal(8, 2, (900, 1))


def with_subtypes(rng: np.random.Generator) -> np.ndarray:
    """Log values for 72 samples, each of them mostly one of three subtypes."""
    mixtures = [
        rng.dirichlet(0.6 + 4.5 * np.eye(3)[kind], size) for kind, size in enumerate([30, 24, 18])
    ]
    signal = rng.normal(0, 0.8, (900, 3)) @ np.vstack(mixtures).T
    return rng.normal(8, 2, (900, 1)) + signal + rng.normal(0, 1, signal.shape)


def draw(path: Path) -> None:
    rng = np.random.default_rng(0)
    bicluster, ensemble = dmc.discover(with_bicluster(rng))[0], cluster_ensemble(with_subtypes(rng))

    pyplot.rcParams.update({"font.size": 9, "axes.linewidth": 0.6, "axes.titleweight": "bold"})
    figure = pyplot.figure(figsize=(10, 3.5), layout="constrained")
    left, middle, right = figure.subfigures(1, 3, width_ratios=(4.2, 2.9, 3.1), wspace=0.04)
    above, below = left.subplots(2, height_ratios=(1, 1.7))
    plot.profile(bicluster, above, sort=False).set(
        xlabel="", xticks=[], ylabel="Level", title="A bicluster"
    )
    plot.heatmap(bicluster, below, sort=False, colorbar=False).set(xticks=[], yticks=[])
    plot.consensus(ensemble, middle.subplots(), colorbar=False).set(
        title="Consensus of many clusterings", box_aspect=None, yticks=[]
    )
    scatter = plot.pca(ensemble, right.subplots())
    scatter.set_title("Subtypes")
    scatter.get_legend().remove()
    figure.savefig(path, dpi=160)
    with Image.open(path) as image:  # a palette makes the file much smaller
        image.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(path, optimize=True)


if __name__ == "__main__":
    draw(
        Path(sys.argv[1])
        if sys.argv[1:]
        else Path(__file__).parents[1] / "docs/images/overview.png"
    )
