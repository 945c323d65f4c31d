"""Times `unseen evaluate` with 22 detectors beside pytorch-ood with the 20 that it shares.

    python peers/detectors_speed.py RUN --ood SET... [--limit N] [--modes MODE...]

Unseen is timed as a whole command. The peer is given its images already in memory, and its start
is not counted. Its modes:
  each    every detector's own fit(loader) and call on images
  shared  one pass for all the features, which only ODIN goes beyond
"""

import argparse
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from pytorch_ood.api import Detector
from pytorch_ood.detector import GradNorm
from pytorch_ood.metrics import OODMetrics
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from detectors_peer import Run, detectors_on_features, fitting_rows, unseen

BATCH = 64
Sets = dict[str, Tensor]


class Encoder(nn.Module):
    def __init__(self, features: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.features = features

    def forward(self, x: Tensor) -> Tensor:
        return self.features(x)


def measure(score: Callable[[Tensor], Tensor], sets: Sets, batch: int) -> None:
    scores = {
        name: torch.cat([score(part).detach() for part in x.split(batch)])
        for name, x in sets.items()
        if name not in ("train", "validation")
    }
    inside = scores.pop("test")
    for outside in scores.values():
        metrics = OODMetrics()
        metrics.update(inside, torch.zeros(len(inside)))
        metrics.update(outside, -torch.ones(len(outside)))
        metrics.compute()


def run_peer(run: Run, images: Sets, labels: Sets, shares_features: bool) -> None:
    encoder: nn.Module = Encoder(run.network.features)
    sets, batch = images, BATCH
    if shares_features:
        sets = {k: torch.cat([encoder(part) for part in x.split(BATCH)]) for k, x in images.items()}
        encoder, batch = nn.Identity(), 2048
    detectors: dict[str, Detector] = detectors_on_features(encoder, run.network.fc)
    for name, detector in detectors.items():
        source, rows = fitting_rows(name, len(labels["train"]))
        data = TensorDataset(sets[source][rows], labels[source][rows])
        measure(detector.to("cpu").fit(DataLoader(data, batch)), sets, batch)
    last_layer_gradient = GradNorm(run.network.fc, lambda name: name == "weight", batch)
    measure(lambda x: last_layer_gradient(encoder(x)), sets, batch)
    measure(run.odin(), images, BATCH)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a ce run of convnet or resnet18")
    parser.add_argument("--ood", nargs="+", required=True)
    parser.add_argument("--limit", default="0")
    parser.add_argument("--modes", nargs="*", default=["each", "shared"])
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        run = Run(given.run, Path(scratch), ["--limit", given.limit])
        images = {name: run.images(name) for name in ["train", "test", *given.ood]}
        held_out = len(images["test"]) // 10
        images["validation"] = images["test"][:held_out]
        labels = {"train": run.labels("train"), "validation": run.labels("test")[:held_out]}
        print(", ".join(f"{name} {len(x)}" for name, x in images.items()))

        # Without the features that training kept, so that every image is run.
        bare = Path(scratch) / "run"
        shutil.copytree(given.run, bare, ignore=shutil.ignore_patterns("features"))
        flags = [*run.data_flags, "--device", "cpu", "--ood", *given.ood]
        ours = seconds(lambda: unseen("evaluate", bare, *flags))
        print(f"unseen                {ours:7.2f} s")
        print(f"unseen, cached        {seconds(lambda: unseen('evaluate', bare, *flags)):7.2f} s")
        run.odin()(images["test"][:BATCH])  # warms it up
        for mode in given.modes:
            theirs = seconds(partial(run_peer, run, images, labels, mode == "shared"))
            print(f"pytorch-ood, {mode:8} {theirs:7.2f} s  {theirs / ours:.1f}x", flush=True)


if __name__ == "__main__":
    main()
