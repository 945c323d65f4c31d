"""Time the SA step in Unseen and in PyTorch, turn about, and print the ratios.

    python peers/compare_steps.py --peer DIR [--device cpu] [--models resnet18 vgg19]

--peer is a folder whose step_time.py times PyTorch's step in three modes: `stock` (fp32, eager),
`graph` (bf16, channels-last, fused SGD, one CUDA graph) and `tuned` (`graph` under
torch.compile). Its batch is already on the device, while our step also samples and augments.
Each side's figure is its best round, and PyTorch's is that of its fastest mode.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

Figures = dict[str, float]


def run_json(command: list[str]) -> Figures:
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def contests(args: argparse.Namespace) -> list[tuple[str, list[list[str]]]]:
    """Each precision of ours, with the ways of running PyTorch that it is up against."""
    if args.device == "cpu":
        has_bf16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
        in_bf16 = ("bf16", [["graph"], *([["tuned"]] * args.thorough)])
        return [("fp32", [["stock"]]), *([in_bf16] * has_bf16)]
    slow_to_start = [
        ["tuned", "--all-engines"],
        ["tuned", "--compile-mode", "max-autotune-no-cudagraphs"],
    ]
    return [("bf16", [["tuned"], *(slow_to_start * args.thorough)])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--models", nargs="+", default=["resnet18", "vgg19", "mobilenetv2", "efficientnet"]
    )
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--size", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--thorough", action="store_true", help="also PyTorch's slowest set-ups")
    parser.add_argument("--program", default="bin/unseen")
    args = parser.parse_args()
    shared = [f"--{name}={vars(args)[name]}" for name in ("device", "batch", "classes", "size")]

    print("| network | precision | PyTorch mode | PyTorch ms | Unseen ms | ratio | set-up s | MB |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for model in args.models:
        for precision, modes in contests(args):
            unseen = [args.program, "bench", "step", "sa", model, "--json", "--outliers-per-step=7"]
            pytorch = [sys.executable, str(args.peer / "step_time.py"), model, *shared, "--modes"]
            our_rounds, their_rounds = [], []
            for _ in range(args.rounds):
                our_rounds.append(run_json([*unseen, *shared, f"--precision={precision}"]))
                their_rounds += [(run_json(pytorch + mode), " ".join(mode)) for mode in modes]
            ours = min(our_rounds, key=lambda figures: figures["step_ms"])
            theirs, best_mode = min(their_rounds, key=lambda pair: pair[0]["step_ms"])
            print(
                f"| {model} | {precision} | {best_mode} | {theirs['step_ms']:.2f} "
                f"| {ours['step_ms']:.2f} | {theirs['step_ms'] / ours['step_ms']:.2f} "
                f"| {theirs['setup_s']:.1f} / {ours['setup_s']:.1f} "
                f"| {theirs.get('peak_mb', '-')} / {ours['peak_mb']:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
