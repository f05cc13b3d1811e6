"""Photometric augmentation. Images are (S, S, 3) float32 RGB in 0..1."""

import cv2
import numpy as np
from numpy.random import Generator

from skinmask.array_types import Array

_LUMA_WEIGHTS = np.array([[0.299, 0.587, 0.114]], np.float32)


def augment_image(rng: Generator, image: Array, skin: Array) -> Array:
    """Randomly darken the skin, vary the illumination and colors, and add camera artifacts."""
    if rng.random() < 0.35:
        return _convert_to_gray(image) if rng.random() < 0.2 else image
    size = len(image)
    if rng.random() < 0.2:
        image = mix_images(image, _darken_skin(rng, image), cv2.blur(skin, (3, 3)))
    if rng.random() < 0.08 and skin.any():  # Skin-colored clothes and walls.
        weight = (1 - skin) * (draw_field(rng, size) > 0.4)
        image = mix_images(image, tint_like_skin(rng, image), weight)
    if rng.random() < 0.25:
        shadow = np.clip((draw_field(rng, size) - 0.5) * draw_log_uniform(rng, 2, 30) + 0.5, 0, 1)
        image = image * (1 - rng.uniform(0.2, 0.7) * shadow[..., None])
    if rng.random() < 0.8:
        image = _grade_colors(rng, image)
    if (choice := rng.random()) < 0.14:
        image = _convert_to_gray(image)
    elif choice < 0.16:
        image = _convert_to_gray(image) * _draw_skin_tint(rng) ** 0.5  # Sepia.
    return _simulate_camera(rng, image)


def mix_images(background: Array, foreground: Array, alpha: Array) -> Array:
    return background + (foreground - background) * alpha[..., None]


def tint_like_skin(rng: Generator, image: Array) -> Array:
    """Recolor any content like sand, wood or fur, so that color alone never implies skin."""
    tinted = _convert_to_gray(image) * _draw_skin_tint(rng)
    return np.minimum(tinted + (image - tinted) * np.float32(rng.uniform(0, 0.3)), 1)


def draw_wall(rng: Generator, size: int) -> Array:
    """Return an untextured, unevenly lit surface, often in a color close to skin."""
    tint = (
        _draw_skin_tint(rng) * np.exp(rng.normal(0, 0.08, 3)) if rng.random() < 0.7 else np.ones(3)
    )
    brightness = rng.uniform(0.15, 0.8) * (1 - rng.uniform(0, 0.4) * draw_field(rng, size))
    return (brightness[..., None] * tint).clip(0, 1).astype(np.float32)


def draw_field(rng: Generator, size: int) -> Array:
    """Return a smooth random plane with values in about 0..1."""
    knots = rng.random(rng.integers(2, 5, 2), np.float32)
    return cv2.resize(knots, (size, size), interpolation=cv2.INTER_CUBIC)


def draw_log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _draw_skin_tint(rng: Generator) -> Array:
    exponents = np.array([1, -rng.uniform(0, 0.5), -rng.uniform(1, 2)])
    return np.exp(rng.uniform(0.08, 0.35) * exponents, dtype=np.float32)


def _darken_skin(rng: Generator, image: Array) -> Array:
    """Dim the diffuse color and keep the highlights, as melanin does."""
    dimmed = cv2.pow(image, rng.uniform(1, 1.7)) * np.float32(rng.uniform(0.35, 0.85))
    return dimmed + (_convert_to_gray(dimmed) - dimmed) * np.float32(rng.uniform(0, 0.5))


def _grade_colors(rng: Generator, image: Array) -> Array:
    """Change the saturation, white balance, exposure, black level and gamma."""
    gains = np.exp(rng.normal(0, 0.16 if rng.random() < 0.2 else 0.04, 3))
    saturation = draw_log_uniform(rng, 0.55, 1.35)
    matrix = saturation * np.eye(3) + (1 - saturation) * _LUMA_WEIGHTS
    matrix *= gains[:, None] * draw_log_uniform(rng, 0.6, 1.25)
    graded = cv2.transform(image, np.column_stack([matrix, np.full(3, rng.normal(0, 0.025))]))
    return cv2.pow(np.clip(graded, 1e-4, 1), draw_log_uniform(rng, 0.75, 1.35))


def _simulate_camera(rng: Generator, image: Array) -> Array:
    """Randomly blur or sharpen, add sensor noise, and compress."""
    if (choice := rng.random()) < 0.1:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.3))
    elif choice < 0.25:
        image = image + (image - cv2.blur(image, (3, 3))) * np.float32(rng.uniform(0.2, 1))
    if rng.random() < 0.2:
        noise = rng.standard_normal((*image.shape[:2], rng.choice([1, 3])), np.float32)
        image = image + noise * np.float32(draw_log_uniform(rng, 0.003, 0.025))
    pixels: Array = np.clip(image * 255 + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        pixels = np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", pixels, options)[1], cv2.IMREAD_COLOR)
        )
    return pixels * np.float32(1 / 255)


def _convert_to_gray(image: Array) -> Array:
    return cv2.transform(image, np.repeat(_LUMA_WEIGHTS, 3, axis=0))
