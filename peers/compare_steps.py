"""Time training steps in Unseen and in PyTorch, turn about, and print the ratios.

    python peers/compare_steps.py --peer DIR [--device cpu] [--models resnet18 vgg19]

--peer is a folder whose step_time.py times PyTorch's SA step in three modes: `stock` (fp32, eager),
`graph` (bf16, channels-last, fused SGD, one CUDA graph) and `tuned` (`graph` under
torch.compile). Its batch is already on the device, while our step also samples and augments.
Each side's figure is its best round, and PyTorch's is that of its fastest mode.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Figures = dict[str, float]
Command = list[str]


def run_json(command: Command) -> Figures:
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def run_together(command: Command, count: int) -> Figures:
    """As a sweep packs them: a process each. A first run alone fills the caches."""
    figures = run_json(command)
    if count > 1:
        with ThreadPoolExecutor(count) as pool:
            copies = pool.map(run_json, [[*command, "--seconds=15"]] * count)
            figures["step_ms"] = 1 / sum(1 / copy["step_ms"] for copy in copies)
    return figures


def contests(args: argparse.Namespace) -> list[tuple[str, list[Command]]]:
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


def race(title: str, ours: Command, modes: dict[str, Command], rounds: int, copies: int) -> None:
    our_rounds, their_rounds = [], []
    for _ in range(rounds):
        our_rounds.append(run_together(ours, copies))
        their_rounds += [(run_json(command), mode) for mode, command in modes.items()]
    key = "step_ms" if copies == 1 else f"step_ms_{copies}_together"
    best = min(our_rounds, key=lambda figures: figures["step_ms"])
    theirs, mode = min(their_rounds, key=lambda pair: pair[0][key])
    print(
        f"| {title} | {mode} | {theirs[key]:.2f} | {best['step_ms']:.2f} "
        f"| {theirs[key] / best['step_ms']:.2f} | {theirs['setup_s']:.1f} / {best['setup_s']:.1f} "
        f"| {theirs.get('peak_mb', '-')} / {best['peak_mb']:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--models", nargs="*", default=["resnet18", "vgg19", "mobilenetv2", "efficientnet"]
    )
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--size", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--together", type=int, default=1, help="runs that share the device")
    parser.add_argument("--oer", type=int, metavar="BATCH", help="also OER on ResNet-34, as 512")
    parser.add_argument("--thorough", action="store_true", help="also PyTorch's slowest set-ups")
    parser.add_argument("--program", default="bin/unseen")
    args = parser.parse_args()
    shared = [f"--{name}={vars(args)[name]}" for name in ("device", "batch", "classes", "size")]
    bench = [args.program, "bench", "step"]

    print("| step | PyTorch mode | PyTorch ms | Unseen ms | ratio | set-up s | MB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for model in args.models:
        unseen = [*bench, "sa", model, "--json", "--outliers-per-step=7", *shared]
        pytorch = [sys.executable, str(args.peer / "step_time.py"), model, *shared]
        pytorch += [f"--together={args.together}", "--modes"]
        for precision, modes in contests(args):
            ours = [*unseen, f"--precision={precision}"]
            theirs = {" ".join(mode): pytorch + mode for mode in modes}
            race(f"sa {model} {precision}", ours, theirs, args.rounds, args.together)
    if args.oer:
        shared = [f"--device={args.device}", f"--batch={args.oer}"]
        script = Path(__file__).with_name("oer_step.py")
        pytorch = [sys.executable, str(script), f"--peer={args.peer}", *shared]
        ours = [*bench, "oer", "resnet34", "cifar100", "--json", *shared]
        race("oer resnet34", ours, {"tuned": pytorch}, args.rounds, 1)


if __name__ == "__main__":
    main()
