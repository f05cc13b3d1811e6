"""Render the README's first image: the input, the default's result, and a color rule's."""

from pathlib import Path

import numpy as np
from PIL import Image

import skinmask as sm

directory = Path(__file__).parent
image = sm.read_image(directory / "astronaut.jpg")
default_result = sm.segment(image)
rule_result = sm.segment(image, method=None, classifier="kovac")
panels = [
    image,
    default_result.render("overlay"),
    default_result.render("skin"),
    rule_result.render("skin"),
]
montage = np.hstack([panel[:330, 80:380] for panel in panels])
Image.fromarray(montage).save(directory.parent / "docs/images/default.jpg", quality=90)
