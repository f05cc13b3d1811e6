"""A second instance of Pillow's Python modules, whose settings belong to skinmask alone.

Pillow keeps its limits, its tolerance of truncated files and its plugins in module globals, and
has no per-call override. With separate modules, the host program's values do not affect how
skinmask reads a file, and skinmask's values do not affect the host.
"""

import importlib
import importlib.util
import sys
from typing import Any

import PIL.Image

from skinmask.limits import MAX_PIXELS, validate_image_size

_PACKAGE_NAME = "_skinmask_pillow"
_MAX_PNG_METADATA_BYTES = 256 << 20


def import_pillow_module(name: str) -> Any:
    """Return the isolated counterpart of the module `PIL.<name>`."""
    return importlib.import_module(f"{_PACKAGE_NAME}.{name}")


def isolate_image(image: PIL.Image.Image) -> PIL.Image.Image:
    """Return an image that shares the pixels of the loaded `image`, but not the host's limits."""
    isolated = import_pillow_module("Image").Image._new(image, image.im)
    isolated.load()  # This applies the palette, which is not safe in several threads at once.
    return isolated


def _create_package() -> None:
    spec: Any = importlib.util.spec_from_file_location(_PACKAGE_NAME, PIL.__file__)
    sys.modules[_PACKAGE_NAME] = package = importlib.util.module_from_spec(spec)
    sys.modules[f"{_PACKAGE_NAME}._imaging"] = PIL.Image.core
    spec.loader.exec_module(package)

    image_module, png_plugin = map(import_pillow_module, ("Image", "PngImagePlugin"))
    # Plugins call this check before they allocate; the AVIF plugin applies MAX_IMAGE_PIXELS / 2.
    image_module._decompression_bomb_check = lambda size, **_: validate_image_size(*size)
    image_module.MAX_IMAGE_PIXELS = 2 * MAX_PIXELS
    png_plugin.MAX_TEXT_CHUNK = png_plugin.MAX_TEXT_MEMORY = _MAX_PNG_METADATA_BYTES


_create_package()
