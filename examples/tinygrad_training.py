"""Trains a small convolutional network on an emulated AMD GPU, and then on tinygrad's CPU device for comparison.

python examples/tinygrad_training.py [TARGET]
"""

import os
import shutil
import sys

import numpy as np
from tinygrad import Context, Tensor, TinyJit, nn

import lanemask.tinygrad

STEPS, BATCH, SIDE, FILTERS = 20, 16, 8, 4


def batch(random):
    """Noisy images of one bar, which is horizontal (class 0) or vertical (class 1)."""
    images, labels = random.normal(0, 0.3, (BATCH, 1, SIDE, SIDE)), random.integers(0, 2, BATCH)
    for image, label in zip(images, labels, strict=True):
        (image[0].T if label else image[0])[random.integers(1, SIDE - 1)] += 1
    return Tensor(images.astype(np.float32)).realize(), Tensor(labels.astype(np.int32)).realize()


def train():
    """The loss at each step, on the default device."""
    random = np.random.default_rng(0)
    filters, weights = (
        Tensor(random.normal(0, 0.3, shape).astype(np.float32)).realize()
        for shape in ((FILTERS, 1, 3, 3), (FILTERS, 2))
    )
    optimizer = nn.optim.SGD([filters, weights], lr=0.3)

    @TinyJit
    def step(images, labels):
        optimizer.zero_grad()
        features = images.conv2d(filters).relu().max((2, 3))
        loss = (features @ weights).sparse_categorical_crossentropy(labels).backward()
        return loss.realize(*optimizer.schedule_step())

    with Context(TRAINING=1):
        return [step(*batch(random)).item() for _ in range(STEPS)]


def main(target="gfx1100"):
    with lanemask.tinygrad.activate(target=target):
        losses = {target: train()}
    if shutil.which(os.environ.get("CC", "clang")):
        with Context(DEV="CPU"):
            losses["CPU"] = train()
    else:
        print("tinygrad's CPU device needs clang, so there is no comparison", file=sys.stderr)
    print("step", *(f"{device:>9}" for device in losses))
    for number, row in enumerate(zip(*losses.values(), strict=True)):
        print(f"{number:4}", *(f"{loss:9.6f}" for loss in row))


if __name__ == "__main__":
    main(*sys.argv[1:2])
