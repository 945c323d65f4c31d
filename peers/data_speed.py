"""Times a first load of class folders by torchvision's ImageFolder, as `unseen bench data` does.

    python peers/data_speed.py FOLDER [--size 32]
    python peers/data_speed.py FOLDER --write 10000 --from PHOTOS --shape 500 375

The second form only fills FOLDER with JPEG crops of some photographs.
"""

import argparse
import os
import random
import time
from pathlib import Path

import torch
from PIL import Image
from torchvision import datasets, transforms


def write_jpegs(folder: Path, count: int, photos: Path, width: int, height: int) -> None:
    chance = random.Random(0)
    sources = [Image.open(path).convert("RGB") for path in sorted(photos.glob("*.jpg"))]
    for number in range(count):
        source = chance.choice(sources)
        left = chance.randrange(source.width - width)
        top = chance.randrange(source.height - height)
        path = folder / f"class{number % 10}" / f"{number:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        source.crop((left, top, left + width, top + height)).save(path)


def seconds_to_load(folder: Path, size: int, workers: int) -> float:
    start = time.perf_counter()
    steps = [transforms.Resize(size), transforms.CenterCrop(size), transforms.PILToTensor()]
    images = datasets.ImageFolder(folder, transforms.Compose(steps))
    loader = torch.utils.data.DataLoader(images, batch_size=256, num_workers=workers)
    torch.cat([batch for batch, _ in loader])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=32)
    parser.add_argument("--write", type=int)
    parser.add_argument("--from", dest="photos", type=Path)
    parser.add_argument("--shape", type=int, nargs=2, default=[500, 375])
    given = parser.parse_args()
    if given.write:
        write_jpegs(given.folder, given.write, given.photos, *given.shape)
        return
    workers = len(os.sched_getaffinity(0))
    best = min(seconds_to_load(given.folder, given.size, workers) for _ in range(2))
    print(f"ImageFolder with {workers} workers: {best:.3f} s")


if __name__ == "__main__":
    main()
