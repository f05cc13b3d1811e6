"""Smooth the skin of a portrait: python smooth_skin.py portrait.jpg smoothed.png"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

import skinmask as sm

STRENGTH = 0.7  # From 0 to 1.
RADIUS_PER_FACE_WIDTH = 0.02


def blur_plane(plane: np.ndarray, radius: float) -> np.ndarray:
    image = Image.fromarray(np.rint(plane).astype(np.uint8))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius)), np.float32)


def smooth_skin(rgb: np.ndarray) -> np.ndarray:
    result = sm.segment(rgb)
    matte = result.probability[..., None]
    _, left, _, right = result.faces[0].box if result.faces else (0, 0, 0, rgb.shape[1] // 4)
    radius = RADIUS_PER_FACE_WIDTH * (right - left)
    # Weighting the blur by the matte keeps hair and background from bleeding into the skin.
    coverage = blur_plane(255 * result.probability, radius)[..., None] / 255
    blurred = blur_plane(rgb * matte, radius) / np.maximum(coverage, 1 / 255)
    weight = STRENGTH * matte * (coverage > 0.1)
    return np.rint(rgb + weight * (blurred - rgb)).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    if len(sys.argv) != 3 or Path(sys.argv[2]).exists():
        sys.exit("usage: smooth_skin.py PORTRAIT OUTPUT, where OUTPUT does not exist yet")
    pixels = sm.read_image(sys.argv[1])
    pixels[..., :3] = smooth_skin(pixels[..., :3])
    Image.fromarray(pixels).save(sys.argv[2])
