"""Labelled frames for scoring the detector: the real set, its variants, and painted cables."""

import csv
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

HIT_ANGLE_DEG = 5
HIT_OFFSET_SHARE = 0.05


@dataclass
class Frame:
    name: str
    source: str
    image: np.ndarray
    line: np.ndarray | None  # two points of the centre line, or None with no cable in view


def real_frames(folder):
    with open(folder / "labels.csv", newline="") as labels:
        rows = list(csv.DictReader(labels))
    return [
        Frame(
            row["file"],
            row["source"],
            cv2.imread(str(folder / "images" / row["file"])),
            np.array([[row["x1"], row["y1"]], [row["x2"], row["y2"]]], float)
            if row["present"] == "1"
            else None,
        )
        for row in rows
    ]


def angle_error_deg(line, label):
    found, wanted = (math.atan2(*(ends[1] - ends[0])) for ends in (line, label))
    return abs((math.degrees(found - wanted) + 90) % 180 - 90)


def is_hit(line, frame):
    if line is None:
        return False
    along_x, along_y = (line[1] - line[0]) / np.linalg.norm(line[1] - line[0])
    offset_px = abs((frame.line.mean(0) - line[0]) @ (along_y, -along_x))
    return (
        angle_error_deg(line, frame.line) <= HIT_ANGLE_DEG
        and offset_px <= HIT_OFFSET_SHARE * frame.image.shape[1]
    )


def as_pixels(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def warped(frame, matrix, size):
    image = cv2.warpAffine(frame.image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    line = None if frame.line is None else frame.line @ matrix[:, :2].T + matrix[:, 2]
    return replace(frame, image=image, line=line)


def quarter_contrast(frame):
    mean = frame.image.mean((0, 1))
    return replace(frame, image=as_pixels(mean + (frame.image - mean) / 4))


def grey(frame):
    return replace(frame, image=cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY))


def mirrored(frame):
    height, width = frame.image.shape[:2]
    return warped(frame, np.array([[-1.0, 0, width - 1], [0, 1, 0]]), (width, height))


def turned(frame):
    height, width = frame.image.shape[:2]
    return warped(frame, np.array([[0, -1.0, height - 1], [1, 0, 0]]), (height, width))


def noisy(frame, sigma=8):
    noise = np.random.default_rng(list(frame.name.encode())).normal(0, sigma, frame.image.shape)
    return replace(frame, image=as_pixels(frame.image + noise))


VARIANTS = {
    "as saved": lambda frame: frame,
    "quarter contrast": quarter_contrast,
    "mirrored": mirrored,
    "turned by 90 degrees": turned,
    "noise of 8 levels": noisy,
    "noise of 20 levels": lambda frame: noisy(frame, 20),
    "grey": grey,
    "grey, quarter contrast": lambda frame: quarter_contrast(grey(frame)),
}


def painted_cable(bottom, rng):
    """A cable over a real bottom: any direction, 1% to 35% wide, bent, fouled and part buried."""
    image = bottom.image.astype(np.float32)
    height, width = image.shape[:2]
    angle = rng.uniform(0, math.pi)
    along, across = np.array(
        [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    )
    middle = rng.uniform(0.3, 0.7, 2) * (width, height)
    radius = width * math.exp(rng.uniform(math.log(0.01), math.log(0.35))) / 2
    curvature = rng.uniform(-0.3, 0.3) / width
    points = np.mgrid[:height, :width][::-1].transpose(1, 2, 0) - middle
    t = (points @ along).astype(np.float32)
    u = (points @ across).astype(np.float32) - curvature * t * t / 2

    def blotches(cells):
        coarse = rng.normal(size=(cells, cells)).astype(np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    water = image.mean((0, 1))
    tint = rng.uniform(0.6, 1) * np.array([-35, -20, 60]) * rng.choice([1, -1])
    colour = [water * rng.uniform(0.2, 0.6), water + rng.uniform(45, 100), water + tint]
    shade = 1 - rng.uniform(0, 0.3) * np.minimum(u / radius, 1) ** 2 + 0.05 * blotches(50)
    cable = np.clip(colour[rng.integers(3)], 0, 255) * np.clip(shade, 0.5, 2)[..., None]
    growth = rng.uniform(0, 0.002) * width * blotches(40)
    cover = np.clip((radius + growth - np.abs(u)) / (0.003 * width) + 0.5, 0, 1)
    buried_at, buried = rng.uniform(-0.25, 0.25) * height, rng.uniform(-0.1, 0.1) * height
    cover *= np.clip((np.abs(t - buried_at) - buried) / 4, 0, 1)
    image += cover[..., None] * (cable - image) + rng.normal(0, 2, image.shape)

    stations = np.linspace(-width, width, 400)[:, None]
    centre = middle + stations * along + curvature * stations**2 / 2 * across
    seen = ((centre >= 0) & (centre < (width, height))).all(1)
    slope, offset = np.polyfit(stations[seen, 0], centre[seen], 1)
    line = offset + slope * stations[seen][[0, -1]]
    return Frame(
        f"{bottom.name}, {2 * radius / width:.1%} wide", bottom.source, as_pixels(image), line
    )


def painted_cables(frames, count, seed=0):
    rng = np.random.default_rng(seed)
    bottoms = [frame for frame in frames if frame.line is None]
    return (painted_cable(bottoms[index % len(bottoms)], rng) for index in range(count))
