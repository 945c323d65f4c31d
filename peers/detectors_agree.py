"""Checks `unseen evaluate` against PyTorch, pytorch-ood, NumPy and scikit-learn.

    python peers/detectors_agree.py RUN --ood SET... [--limit N]

Features, logits and ODIN are compared from the pixels. The other detectors are compared from the
exported features, with NumPy in double precision where pytorch-ood has no such detector or
defines it otherwise.
"""

import argparse
import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from pytorch_ood.detector import GradNorm
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax
from sklearn import metrics
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, normalize
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from detectors_peer import Run, detectors_on_features, fitting_rows, unseen

Arrays = dict[str, np.ndarray]


def pytorch_ood_scores(fc: nn.Linear, known: dict[str, Arrays], h: np.ndarray) -> Arrays:
    scores, features = {}, torch.from_numpy(h).float()
    for name, detector in detectors_on_features(nn.Identity(), fc).items():
        # It stops early, clamps, adds a ridge, or takes small eigenvectors in single precision.
        if name in ("tempscale", "gen", "mds", "rmds", "vim"):
            continue
        source, rows = fitting_rows(name, len(known["train"]["labels"]))
        x, y = (torch.from_numpy(known[source][key])[rows] for key in ("features", "labels"))
        detector.to("cpu").fit(DataLoader(TensorDataset(x.float(), y.long()), 4096))
        scores[name] = -detector(features).detach().double().numpy()
    classes = fc.out_features
    scores["knn"] = -(scores["knn"] ** 2)
    scores["fdbd"] *= classes - 1
    scores["gradnorm"] = -classes * GradNorm(fc, lambda name: name == "weight")(features).numpy()
    return scores


def mahalanobis(train: np.ndarray, labels: np.ndarray, h: np.ndarray) -> np.ndarray:
    means = np.stack([train[labels == c].mean(0) for c in np.unique(labels)])
    gaussian = EmpiricalCovariance(assume_centered=True).fit(train - means[labels])
    return -np.min([gaussian.mahalanobis(h - mean) for mean in means], axis=0)


def vim(fc: nn.Linear, train: Arrays, h: np.ndarray, z: np.ndarray) -> np.ndarray:
    origin = -np.linalg.pinv(fc.weight.double().numpy()) @ fc.bias.double().numpy()
    centred = train["features"] - origin
    rest = np.linalg.svd(centred, full_matrices=False).Vh[min(256, h.shape[1] // 2) :].T
    alpha = train["logits"].max(1).mean() / np.linalg.norm(centred @ rest, axis=1).mean()
    return logsumexp(z, 1) - alpha * np.linalg.norm((h - origin) @ rest, axis=1)


def numpy_scores(fc: nn.Linear, known: dict[str, Arrays], h: np.ndarray, z: np.ndarray) -> Arrays:
    train, labels = known["train"]["features"], known["train"]["labels"]
    logits, truth = known["validation"]["logits"], known["validation"]["labels"]
    temperature = minimize_scalar(
        lambda t: -log_softmax(logits / t, 1)[np.arange(len(truth)), truth].mean(),
        bounds=(0.1, 100),
        options={"xatol": 1e-10},
    ).x
    p = np.sort(softmax(z, 1))[:, -100:]
    scaler = StandardScaler().fit(train)
    axes = PCA(min(100, h.shape[1] // 2), svd_solver="full").fit(scaler.transform(train))
    s = scaler.transform(h)
    return {
        "tempscale": softmax(z / temperature, 1).max(1),
        "gen": -((p * (1 - p)) ** 0.1).sum(1),
        "mds": mahalanobis(train, labels, h),
        "rmds": mahalanobis(train, labels, h) - mahalanobis(train, 0 * labels, h),
        "mahalanobis++": mahalanobis(normalize(train), labels, normalize(h)),
        "vim": vim(fc, known["train"], h, z),
        "neco": np.linalg.norm(axes.transform(s), axis=1) / np.linalg.norm(s, axis=1),
    }


def sklearn_metrics(inside: np.ndarray, outside: np.ndarray) -> dict[str, float]:
    scores = np.concatenate([inside, outside])
    is_id = np.arange(len(scores)) < len(inside)
    fpr, tpr, _ = metrics.roc_curve(is_id, scores, drop_intermediate=False)
    id_rejected, ood_rejected, _ = metrics.roc_curve(~is_id, -scores, drop_intermediate=False)
    return {
        "auroc": metrics.roc_auc_score(is_id, scores),
        "aupr_in": metrics.average_precision_score(is_id, scores),
        "aupr_out": metrics.average_precision_score(~is_id, -scores),
        "fpr95": fpr[np.argmax(tpr >= 0.95)],
        "fpr95_openood": id_rejected[np.argmax(ood_rejected >= 0.95)],
        "detection_error": ((1 - tpr + fpr) / 2).min(),
    }


def report(name: str, source: str, ours: np.ndarray, theirs: np.ndarray, limit: float) -> bool:
    """Differences are in standard deviations of the peer's values."""
    gaps = np.abs(ours - theirs) / theirs.std()
    print(f"{name:14} {source:12} median {np.median(gaps):.1e}  largest {gaps.max():.1e}")
    return bool(gaps.max() <= limit)


def check_network(run: Run, out: Path, sets: list[str], count: int) -> bool:
    x = torch.cat([run.images(name)[:count] for name in sets])
    h = torch.cat([run.network.features(batch) for batch in x.split(128)])
    odin = -torch.cat([run.odin()(batch) for batch in x.split(128)]).double()
    # A pixel whose gradient is nearly zero may be moved the other way, so ODIN has more room.
    found = {"features": (h, 1e-3), "logits": (run.network.fc(h), 1e-3), "odin": (odin, 1e-2)}
    agreed = []
    for key, (theirs, limit) in found.items():
        ours = np.concatenate([np.load(out / f"{name}.{key}.npy")[:count] for name in sets])
        source = "pytorch-ood" if key == "odin" else "PyTorch"
        agreed.append(report(key, source, ours, theirs.numpy(), limit))
    return all(agreed)


def check_detectors(run: Run, out: Path, sets: list[str]) -> bool:
    def load(names: list[str], key: str) -> np.ndarray:
        values = np.concatenate([np.load(out / f"{name}.{key}.npy") for name in names])
        return values if key == "labels" else values.astype(np.float64)

    keys, rows = ("features", "logits", "labels"), np.load(out / "validation.rows.npy")
    known = {
        "train": {key: load(["train"], key) for key in keys},
        "validation": {key: load(["test"], key)[rows] for key in keys},
    }
    h, z = load(sets, "features"), load(sets, "logits")
    sources = [
        ("pytorch-ood", pytorch_ood_scores(run.network.fc, known, h), 1e-2),  # in single precision
        ("NumPy", numpy_scores(run.network.fc, known, h, z), 1e-5),
    ]
    agreed = [
        report(name, source, load(sets, name), theirs, limit)
        for source, scores, limit in sources
        for name, theirs in scores.items()
    ]
    return all(agreed)


def check_metrics(result: dict, out: Path) -> bool:
    gaps = []
    for name, found in result["detectors"].items():
        inside = np.load(out / f"test.{name}.npy")
        if found["mean"]["id_count"] < len(inside):
            inside = np.delete(inside, np.load(out / "validation.rows.npy"))
        for ood, ours in found["ood"].items():
            theirs = sklearn_metrics(inside, np.load(out / f"{ood}.{name}.npy"))
            gaps += [abs(ours[key] - 100 * value) for key, value in theirs.items()]
    print(f"{len(gaps)} metrics against scikit-learn: largest difference {max(gaps):.1e} points")
    return max(gaps) < 1e-9


def check_checkpoints(run: Run, folder: Path, ood: str, out: Path) -> bool:
    state = run.network.state_dict()
    wrapped = {f"module.{key.replace('shortcut', 'downsample')}": v for key, v in state.items()}
    torch.save(state, out / "bare.ckpt")
    torch.save({"epoch": 3, "state_dict": wrapped}, out / "wrapped.pth")
    torch.save({"net": state}, out / "old.pt", _use_new_zipfile_serialization=False)
    torch.save(run.network, out / "module.pt")
    flags = [*run.data_flags, "--limit", 100, "--detectors", "energy", "--ood", ood, "--json"]
    wanted = json.loads(unseen("evaluate", folder, *flags))["detectors"]
    flags += ["--model", run.settings["model"], "--data", run.settings["data"]]
    same = [
        json.loads(unseen("evaluate", "--weights", out / name, *flags))["detectors"] == wanted
        for name in ("bare.ckpt", "wrapped.pth", "old.pt", "module.pt")
    ]
    print(f"{sum(same)} of {len(same)} forms of torch.save give the run's figures")
    return all(same)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a ce run of convnet or resnet18")
    parser.add_argument("--ood", nargs="+", required=True, help="known names")
    parser.add_argument("--limit", default="0")
    parser.add_argument("--from-pixels", type=int, default=300, help="images of each set")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        out, sets = Path(scratch), ["test", *given.ood]
        run = Run(given.run, out, ["--limit", given.limit])
        flags = [*run.data_flags, "--export", out, "--json", "--ood", *given.ood]
        result = json.loads(unseen("evaluate", given.run, *flags))
        print(f"accuracy {result['accuracy']:.2f}")
        agreed = [
            check_network(run, out, sets, given.from_pixels),
            check_detectors(run, out, sets),
            check_metrics(result, out),
            check_checkpoints(run, given.run, given.ood[0], out),
        ]
    sys.exit(0 if all(agreed) else "Unseen and its peers disagree")


if __name__ == "__main__":
    main()
