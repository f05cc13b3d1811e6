"""Limits on the size of input."""

MAX_PIXELS = 250_000_000


def validate_image_size(width: int, height: int) -> None:
    """Raise `ValueError` if an image of this size exceeds `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width}x{height} exceeds the limit of {MAX_PIXELS // 10**6} megapixels")
