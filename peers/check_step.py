"""Compare one fp32 SA step with PyTorch's, from the same state.

    make bin/one-step
    python peers/check_step.py resnet18 --peer DIR --data DIR [--weights model.safetensors]

--peer is a folder whose models.py has MODELS; resnet50 comes from torchvision.
PyTorch in fp64 is the truth. Each row gives our distance from it beside that of PyTorch's own
fp32. Only single steps can be compared: two trajectories part within ten.
"""

import argparse
import copy
import importlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torchvision
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

State = dict[str, Tensor]
MOMENTUM = "optimiser.momentum."
# The order in which the peer's modules hold what we name so.
PARTS = "conv1 bn1 layer layers features conv2 bn2 se conv3 bn3 shortcut fc".split()
PARTS += "weight bias running_mean running_var num_batches_tracked".split()
# A ReLU that falls on the other side of zero moves a gradient by more than all rounding does, and
# which ones do is luck. So two fp32 programs differ in their error by a small factor.
ALLOWED_RATIO, ALWAYS_ALLOWED = 3, 1e-6


def in_peer_order(names: list[str]) -> list[str]:
    def place(part: str) -> tuple[int, int]:
        if part in PARTS:
            return PARTS.index(part), 0
        word, number = re.split(r"(?=\d)", part, maxsplit=1)
        return PARTS.index(word) if word else 0, int(number)

    return sorted(names, key=lambda name: [place(part) for part in name.split(".")])


def our_step(args: argparse.Namespace, state: State) -> State:
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "in"), Path(folder, "out")
        save_file({name: value.contiguous() for name, value in state.items()}, given)
        subprocess.run([args.program, args.model, args.device, given, result], check=True)
        return load_file(result)


def cifar_batch(args: argparse.Namespace, first: int) -> State:
    rows = np.fromfile(args.data / "cifar-10-batches-bin/data_batch_1.bin", np.uint8)
    rows = rows.reshape(-1, 3073)[first : first + args.batch + 7]
    images = torch.from_numpy(rows[:, 1:].reshape(-1, 3, 32, 32))
    images = nn.functional.interpolate(images, args.size).permute(0, 2, 3, 1)
    labels = torch.from_numpy(rows[: args.batch, 0]).long()
    return {"images": images[:-7].clone(), "outliers": images[-7:].clone(), "labels": labels}


def peer_step(net: nn.Module, names: list[str], state: State, dtype: torch.dtype) -> State:
    net = copy.deepcopy(net).to(dtype)
    ours = dict(zip(net.state_dict(), names, strict=True))
    net.load_state_dict({theirs: state[name] for theirs, name in ours.items()})
    sgd = torch.optim.SGD(net.parameters(), 0.1, momentum=0.9, weight_decay=5e-4)
    parameters = {ours[theirs]: value for theirs, value in net.named_parameters()}
    for name, value in parameters.items():
        if MOMENTUM + name in state:
            sgd.state[value]["momentum_buffer"] = state[MOMENTUM + name].to(dtype).clone()

    pixels = torch.cat([state["images"], state["outliers"]]).permute(0, 3, 1, 2).contiguous()
    images = (pixels.to(dtype) / 255 - 0.5) / 0.25
    with torch.no_grad():
        result = {"logits": net.eval()(images[:-7])}
    log_p = net.train()(images).log_softmax(1)
    adaptive = ((1 / log_p.shape[1] - log_p.exp()) * log_p).sum(1).mean()
    loss = nn.functional.nll_loss(log_p[:-7], state["labels"]) - 0.2 * adaptive
    loss.backward()
    result |= {"gradient." + name: value.grad.clone() for name, value in parameters.items()}
    sgd.step()
    result |= {MOMENTUM + name: sgd.state[p]["momentum_buffer"] for name, p in parameters.items()}
    result |= {ours[theirs]: value for theirs, value in net.state_dict().items()}
    return result | {"monitor.loss": loss.detach()}


def distance(found: State, truth: State, names: list[str]) -> float:
    a, b = (torch.cat([state[n].double().flatten() for n in names]) for state in (found, truth))
    return float((a - b).norm() / b.norm())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--peer", required=True)
    parser.add_argument("--data", type=Path, required=True, help="holds cifar-10-batches-bin")
    parser.add_argument("--weights", help="a trained state to start from, in place of a fresh one")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--size", type=int, default=32)
    parser.add_argument("--device", default="cpu", help="ours; PyTorch stays on the CPU")
    parser.add_argument("--program", default="bin/one-step")
    args = parser.parse_args()
    sys.path.insert(0, args.peer)
    models = importlib.import_module("models").MODELS
    if args.model == "resnet50":
        net = torchvision.models.resnet50(num_classes=10)
    else:
        net = models[args.model](10)

    batch = cifar_batch(args, 0)
    state = load_file(args.weights) if args.weights else our_step(args, batch)
    names = in_peer_order(list(state))
    if args.weights:  # a step on other images first, so that there is momentum
        after = peer_step(net, names, state | cifar_batch(args, 1000), torch.float32)
        state = {n: value for n, value in after.items() if n.removeprefix(MOMENTUM) in names}
    state |= batch

    ours = our_step(args, state)
    truth, theirs = (peer_step(net, names, state, t) for t in (torch.float64, torch.float32))
    trained = [name for name in names if "gradient." + name in truth]
    groups = {
        "logits": ["logits"],
        "loss": ["monitor.loss"],
        "gradients": ["gradient." + name for name in trained],
        "new weights": trained,
        "running statistics": [name for name in names if "running" in name],
    }
    print(f"{args.model:20}{'Unseen':>10}{'PyTorch':>10}")
    matches = True
    for title, group in groups.items():
        found, usual = distance(ours, truth, group), distance(theirs, truth, group)
        holds = found <= max(ALLOWED_RATIO * usual, ALWAYS_ALLOWED)
        print(f"{title:20}{found:10.1e}{usual:10.1e}{'' if holds else '  too far'}")
        matches &= holds
    sys.exit(0 if matches else 1)


if __name__ == "__main__":
    main()
