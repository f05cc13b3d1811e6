import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

import skinmask as sm
from tests.helpers import BLUE, RULE_OPTIONS, SKIN


def decode_masks(annotations):
    return [coco_mask.decode(annotation["segmentation"]).astype(bool) for annotation in annotations]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_annotations_equal_those_of_pycocotools(mask):
    result = sm.segment(np.where(mask[..., None], SKIN, BLUE).astype(np.uint8), **RULE_OPTIONS)
    for annotation, region in zip(result.to_coco(), result.regions, strict=True):
        expected = np.zeros(mask.shape, np.uint8, order="F")
        expected[region.box[0] : region.box[2], region.box[1] : region.box[3]] = region.mask
        encoded = coco_mask.encode(expected)
        assert annotation["segmentation"] == encoded | {"counts": encoded["counts"].decode()}
        assert annotation["bbox"] == coco_mask.toBbox(encoded).tolist()
        assert (annotation["area"], annotation["category_id"]) == (expected.sum(), 3)


@pytest.mark.parametrize(("part", "categories"), [("all", {1, 2}), ("face", {1}), ("body", {2})])
def test_annotations_partition_the_mask(astronaut, part, categories):
    result = sm.segment(astronaut, part=part)
    annotations = result.to_coco(image_id=7, first_id=3)
    assert np.array_equal(sum(decode_masks(annotations)), result.mask)
    assert {annotation["category_id"] for annotation in annotations} == categories
    assert {annotation["image_id"] for annotation in annotations} == {7}
    assert [annotation["id"] for annotation in annotations] == list(range(3, 3 + len(annotations)))


def test_face_annotation_is_the_face(astronaut):
    result = sm.segment(astronaut)
    (face,), mask = result.faces, decode_masks(result.to_coco())[0]
    assert mask.sum() == face.area
    assert np.array_equal(mask[face.box[0] : face.box[2], face.box[1] : face.box[3]], face.mask)
