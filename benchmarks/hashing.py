"""How well the hash functions keep neighbours: on a scarce target, and in the paper's experiment.

python benchmarks/hashing.py scarce market_osnet.npz
python benchmarks/hashing.py paper FOLDER --plot docs/hashing.png
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import click
import h5py
import numpy as np
from matplotlib.figure import Figure
from scipy.io import loadmat

from reid_desktop import Session
from reid_desktop.learning.hashing.codes import pack, weighted_hamming
from reid_desktop.learning.hashing.gth import learn_projection, principal_axes

TOP = 50
SHARE = 0.02
SETTINGS = [(16, 1), (32, 1), (64, 1), (32, 0.1), (32, 0.3), (32, 0.5), (32, 0.7)]
"""The paper's bits, and shares of the target to train on."""

repeats_option = click.option("--repeats", default=5, show_default=True)


@click.group(help=__doc__)
def main():
    pass


def projections(target, source, bits, rng):
    """Each method's name and (d, bits) projection."""
    both = np.vstack([target, source])
    return {
        "LSH": rng.standard_normal((target.shape[1], bits)),
        "ITQ on the target": learn_projection("itq", target, None, bits, rng),
        "ITQ on both": learn_projection("itq", both, None, bits, rng),
        "GTH-g": learn_projection("gth-g", target, source, bits, rng),
        "GTH-h": learn_projection("gth-h", target, source, bits, rng),
        "Default": learn_projection("gth", target, source, bits, rng),
    }


def hamming(queries, gallery):
    """(q, n) distances between the signs of projected rows."""
    return np.bitwise_count(pack(queries > 0)[:, None] ^ pack(gallery > 0)).sum(axis=2)


def unquantised(queries, gallery):
    """(q, n) distances as the index scores them."""
    codes, rows = pack(gallery > 0), np.arange(len(gallery))
    return np.array([weighted_hamming(codes, rows, query) for query in queries])


def print_table(corner, columns, rows):
    print(f"\n| {corner} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


@main.command()
@click.argument("features", type=Path)
@click.option("--bits", default=32, show_default=True)
@click.option("--samples", default=50, show_default=True)
@repeats_option
def scarce(features, bits, samples, repeats):
    """Market-1501's test split is the target, and its training split (other people) the source."""
    market = np.load(features)
    with tempfile.TemporaryDirectory() as folder, Session.create(Path(folder, "s.reid")) as session:
        session.add_features(market["features"], keys=market["name"], cameras=market["camera"])
        vectors = np.array(session.workspace.learned.embedding.vectors)
    probes, gallery, others = (vectors[market["split"] == s] for s in ("query", "test", "train"))

    misses = defaultdict(list)
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        queries = rng.choice(probes, 300, replace=False)
        target = rng.choice(gallery, samples, replace=False)
        source = rng.choice(others, 5000, replace=False)
        exact = np.argpartition(-queries @ gallery.T, TOP)[:, :TOP]
        learned = projections(target, source, bits, rng)
        noise = rng.standard_normal(source.shape)
        learned["Default, with noise as the source"] = learn_projection(
            "gth", target, noise, bits, rng
        )
        for name, w in learned.items():
            projected = [(rows - target.mean(axis=0)) @ w for rows in (queries, gallery)]
            misses[name].append(
                [missed(score(*projected), exact, rng) for score in (hamming, unquantised)]
            )
    print(f"% of the exact top {TOP} that a {SHARE:.0%} shortlist misses (mean ± deviation)")
    rows = {
        name: [f"{np.mean(runs):.1f} ± {np.std(runs):.1f}" for runs in np.transpose(both)]
        for name, both in misses.items()
    }
    print_table(f"{bits} bits, {samples} samples", ["Hamming", "Query left unquantised"], rows)


def missed(distances, exact, rng):
    """The % of each query's `exact` rows outside its shortlist. Ties fall at random."""
    distances = distances + rng.random(distances.shape)
    size = round(SHARE * distances.shape[1])
    last = np.partition(distances, size - 1)[:, size - 1, None]
    return 100 * np.mean(np.take_along_axis(distances, exact, axis=1) > last)


@main.command()
@click.argument("folder", type=Path)
@click.option("--plot", type=Path, help="Draw the precision-recall curves at 32 bits here.")
@repeats_option
def paper(folder, plot, repeats):
    """FOLDER holds MNIST_vs_USPS.mat, COIL1_vs_COIL2.mat, amazon.mat and dslr.mat."""
    print("Area under the precision-recall curve for the nearest 2% / label mAP, both in %")
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (title, pair) in zip(figure.subplots(1, 3), read_pairs(folder).items(), strict=True):
        rows = defaultdict(list)
        for bits, share in SETTINGS:
            trials = [trial(*pair, bits, share, seed) for seed in range(repeats)]
            for name in trials[0]:
                area, mean_precision, curve = (
                    np.mean(part, axis=0) for part in zip(*(t[name] for t in trials), strict=True)
                )
                rows[name].append(f"{100 * area:.1f} / {100 * mean_precision:.1f}")
                if (bits, share) == (32, 1):
                    axes.plot(*curve, label=name)
        columns = [f"{bits} bits" if s == 1 else f"{s:.0%} of target" for bits, s in SETTINGS]
        print_table(title, columns, rows)
        axes.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
    figure.axes[0].legend(frameon=False, fontsize="small")
    if plot:
        figure.savefig(plot, dpi=100)


def read_pairs(folder):
    """Source rows, target rows and target labels, by the pair's name."""
    digits, amazon, dslr = (
        loadmat(folder / f"{name}.mat") for name in ("MNIST_vs_USPS", "amazon", "dslr")
    )
    with h5py.File(folder / "COIL1_vs_COIL2.mat") as coil:
        return {
            "MNIST to USPS": (digits["X_src"].T, digits["X_tar"].T, digits["Y_tar"].ravel()),
            "COIL1 to COIL2": (coil["Xs"][:], coil["Xt"][:], coil["Yt"][:].ravel()),
            "Amazon to Dslr": (amazon["fts"], dslr["fts"], dslr["labels"].ravel()),
        }


def trial(source, target, labels, bits, share, seed):
    """A fifth of the target searches the rest. Each method's area, label mAP and curve."""
    rng = np.random.default_rng(seed)
    asking, held = np.split(rng.permutation(len(target)), [len(target) // 5])
    queries, gallery = target[asking], target[held]
    euclidean = (gallery**2).sum(axis=1) - 2 * queries @ gallery.T
    near = euclidean.argsort().argsort() < round(SHARE * len(gallery))
    same = labels[asking, None] == labels[held]

    # As in a session, everything is seen through at most 256 principal axes.
    both = np.vstack([source, gallery])
    axes = principal_axes(np.cov(both.T), min(256, both.shape[1]), rng)
    training = gallery[: round(share * len(gallery))]
    results = {}
    for name, w in projections(training @ axes, source @ axes, bits, rng).items():
        centre = training.mean(axis=0)
        distances = hamming((queries - centre) @ axes @ w, (gallery - centre) @ axes @ w)
        recall, precision = curve = precision_recall(distances.astype(int), near, bits)
        area = np.trapezoid([precision[0], *precision], [0, *recall])
        results[name] = area, label_map(distances, same, rng), curve
    return results


def precision_recall(distances, near, bits):
    """(2, bits + 1) recall and precision within each Hamming radius, pooled over the queries."""
    found = np.bincount(distances.ravel(), minlength=bits + 1).cumsum()
    right = np.bincount(distances[near], minlength=bits + 1).cumsum()
    first = np.argmax(found > 0)
    found[:first], right[:first] = found[first], right[first]  # Empty radii have no precision.
    return np.array([right / near.sum(), right / found])


def label_map(distances, same, rng):
    """Plain mean average precision. Ties fall at random."""
    hits = np.take_along_axis(same, np.argsort(distances + rng.random(distances.shape)), axis=1)
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.mean((precisions * hits).sum(axis=1) / hits.sum(axis=1))


if __name__ == "__main__":
    main()
