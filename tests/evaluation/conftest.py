import pytest

from tests.helpers import make_column_mask, save_image, save_two_color_images


@pytest.fixture
def dataset():
    """A color rule predicts 17 columns, so F1 is 1 and 34/51; the third image has no skin."""
    for image_name, mask_name, column_count in (
        ("a.png", "A.PNG", 17),
        ("<b>.BMP", "<b>_mask.png", 34),
        ("x/c.png", "x/c.gif", 0),
    ):
        save_two_color_images(f"set/Images/{image_name}")
        save_image(f"set/masks/{mask_name}", make_column_mask(column_count))
    return "set"
