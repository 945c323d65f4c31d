"""Prints the views that torchvision makes of a small image, for tests/data/views_test.cpp."""

import torch
from torchvision.transforms import RandomResizedCrop
from torchvision.transforms import functional as F

CHANGES = {
    "b": lambda x: F.adjust_brightness(x, 1.35),
    "c": lambda x: F.adjust_contrast(x, 0.7),
    "s": lambda x: F.adjust_saturation(x, 1.3),
    "h": lambda x: F.adjust_hue(x, -0.08),
}


def view(box: tuple[int, int, int, int], mirrored: bool, order: str, grey: bool) -> torch.Tensor:
    count = torch.arange(4 * 4 * 3)
    x = ((count * count * 37 + count * 91) % 256).reshape(4, 4, 3).permute(2, 0, 1) / 255
    x = F.resized_crop(x, *box, size=[4, 4])
    if mirrored:
        x = F.hflip(x)
    for letter in order:
        x = CHANGES[letter](x)
    return F.rgb_to_grayscale(x, 3) if grey else x


def main() -> None:
    for settings in [
        ((1, 0, 3, 2), True, "", False),
        ((0, 0, 4, 4), False, "h", False),
        ((0, 1, 4, 3), False, "bcsh", False),
        ((0, 1, 4, 3), True, "hsbc", False),
        ((2, 1, 2, 3), False, "chbs", True),
    ]:
        values = view(*settings).permute(1, 2, 0).flatten() * 255
        print(settings, ", ".join(f"{value:.1f}" for value in values))

    torch.manual_seed(0)
    blank = torch.zeros(3, 32, 32)
    boxes = [RandomResizedCrop.get_params(blank, [0.2, 1], [3 / 4, 4 / 3]) for _ in range(50_000)]
    _, _, height, width = torch.tensor(boxes).T
    print("mean area", (height * width / 1024).mean())
    print("mean |log ratio|", (height / width).log().abs().mean())


if __name__ == "__main__":
    main()
