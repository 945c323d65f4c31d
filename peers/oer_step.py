"""Time OER's step on ResNet-34 in PyTorch, run as the peer runs its `tuned` mode.

    python peers/oer_step.py --peer DIR [--batch 512] [--device cpu --eager]

--peer is the folder that compare_steps.py takes. The loss is that of losses/oer.cpp. The views are
already on the device, and the order in which rows move their prototypes is worked out beforehand.
"""

import argparse
import importlib
import json
import math
import sys
import time

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

CLASSES, TAU, WIDTHS = 100, 0.1, (64, 128, 256, 512)
STAGE_ENDS = (5, 9, 15, 18)  # in the peer's list of ResNet-34's layers


def perceptron(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, outputs))


def crowding(similarities: Tensor) -> Tensor:
    is_self = torch.eye(len(similarities), dtype=torch.bool, device=similarities.device)
    return similarities.masked_fill(is_self, -math.inf).logsumexp(1).mean()


class Oer(nn.Module):
    def __init__(self, body: nn.Sequential, labels: Tensor) -> None:
        super().__init__()
        starts = (0, *STAGE_ENDS[:-1])
        self.stages = nn.ModuleList(body[a:b] for a, b in zip(starts, STAGE_ENDS, strict=True))
        self.projection = perceptron(128)
        self.decoders = nn.ModuleList(perceptron(width) for width in WIDTHS[:-1])
        self.prototypes = nn.Buffer(normalize(torch.randn(CLASSES, 128)))
        self.labels = nn.Buffer(labels)
        # turns[i, k] is the i-th row of class k, or -1. All classes take a turn at once.
        rows = [(labels == k).nonzero().flatten() for k in range(CLASSES)]
        self.turns = nn.Buffer(nn.utils.rnn.pad_sequence(rows, padding_value=-1))

    def forward(self, x: Tensor) -> Tensor:
        pooled = []
        with torch.autocast(x.device.type, torch.bfloat16, x.is_cuda, cache_enabled=False):
            for stage in self.stages:
                x = stage(x)
                pooled.append(x.mean((2, 3)).float())
        h = pooled[-1]
        u, mu = normalize(self.projection(h)), self.prototypes.clone()
        for rows in self.turns:
            mu = torch.where(rows[:, None] >= 0, normalize(0.5 * mu + 0.5 * u[rows]), mu)
        self.prototypes.copy_(mu.detach())

        loss = TAU / 0.07 * cross_entropy(u @ mu.detach().T / TAU, self.labels)
        loss = loss + crowding(mu @ mu.T / TAU) - math.log(CLASSES - 1)
        features = [normalize(f) for f in pooled]
        for f in features:
            loss = loss + 0.1 * crowding(2 * f @ f.T - 2)
        for decoder, f in zip(self.decoders, features, strict=False):
            loss = loss + (normalize(decoder(h)) - f.detach()).square().sum(1).mean()
        return loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--batch", type=int, default=512, help="images, each seen twice")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--eager", action="store_true", help="without torch.compile")
    args = parser.parse_args()
    sys.path.insert(0, args.peer)
    peer = importlib.import_module("step_time")
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")

    start = time.perf_counter()
    labels = torch.randint(CLASSES, (args.batch,)).repeat(2)
    oer = Oer(peer.MODELS["resnet34"](CLASSES).body, labels)
    oer.to(args.device, memory_format=torch.channels_last)
    views = torch.randn(len(labels), 3, 32, 32).to(args.device, memory_format=torch.channels_last)
    sgd = torch.optim.SGD(oer.parameters(), 0.01, 0.9, weight_decay=1e-4, nesterov=True, fused=True)
    loss = oer if args.eager else torch.compile(oer, dynamic=False)

    def step() -> None:
        sgd.zero_grad(set_to_none=True)
        loss(views).backward()
        sgd.step()

    replay = peer.captured(step) if args.device == "cuda" else step
    replay()
    figures = {"rows": len(labels), "setup_s": time.perf_counter() - start}
    print(json.dumps(figures | {"step_ms": peer.median_ms([replay], args.device)}))


if __name__ == "__main__":
    main()
