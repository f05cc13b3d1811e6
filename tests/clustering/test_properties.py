"""Properties for any shape, dtype, strides and options. `make test` repeats them bounds-checked."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

import skinmask as sm
from skinmask.config.methods import METHODS
from skinmask.config.output import KINDS_FROM_CLUSTERS, OUTPUT_KINDS
from tests.clustering.assertions import assert_valid_clustering


@st.composite
def draw_image_pair(draw):
    """Return a uint8 RGBA image, and the same image with a random dtype and memory layout."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 40)), draw(st.integers(1, 70))
    palette = rng.integers(0, 256, (draw(st.sampled_from([1, 2, 7, 3000])), 4), np.uint8)
    if not draw(st.booleans()):
        palette[:, 3] = 255
    palette[palette[:, 3] < 80, 3] = 0
    image = palette[rng.integers(len(palette), size=shape)]
    converted = draw(st.sampled_from([image, image.astype(">u2") * np.uint16(257), image / 255]))
    layouts = [converted, np.asfortranarray(converted), converted[::-1].copy()[::-1]]
    return image, draw(st.sampled_from(layouts))


def make_option_strategy(name, spec):
    if spec.choices or spec.value_type is bool:
        return st.sampled_from(spec.choices or (False, True))
    max_value = 300 if name in ("n_clusters", "max_iterations") else spec.max_value
    make_strategy = st.integers if spec.value_type is int else st.floats
    return make_strategy(spec.min_value, max_value) | make_strategy(*spec.slider_range)


@st.composite
def draw_method(draw, method_class):
    specs = method_class.get_option_specs()
    strategies = {name: make_option_strategy(name, spec) for name, spec in specs.items()}
    options = draw(st.fixed_dictionaries({}, optional=strategies))
    if "spatial_bandwidth" in options:
        options.pop("neighbors", None)
    if options.get("color_space", "rgb") == "rgb":
        options.pop("lightness_weight", None)
    return method_class(**options)


@given(draw_image_pair(), st.tuples(*map(draw_method, METHODS.values())))
def test_clustering_is_valid_for_any_input(image_pair, methods):
    image, converted = image_pair
    for method in methods:
        clustering = sm.cluster(converted, method)
        assert_valid_clustering(clustering, image)
        assert np.array_equal(clustering.labels, sm.cluster(image, method).labels)
        if isinstance(method, sm.SLIC):
            assert label(clustering.labels + 1, connectivity=1).max() == len(clustering)


@given(
    draw_image_pair(),
    st.sampled_from(["auto", "slic", None]),
    st.sampled_from(["network", "kovac", "osman"]),
    st.sampled_from([None, "vote", "blend"]),
    st.floats(0, 1),
)
def test_mask_equals_thresholded_probability(image_pair, method, classifier, decision, threshold):
    _, image = image_pair
    result = sm.segment(
        image, method, classifier=classifier, decision=decision, threshold=threshold
    )
    assert result.probability.dtype == np.float32
    assert 0 <= result.probability.min() <= result.probability.max() <= 1
    assert np.array_equal(result.mask, result.probability > threshold)
    assert sum(region.area for region in result.regions) == result.mask.sum()
    for output_kind in OUTPUT_KINDS:
        if method or output_kind not in KINDS_FROM_CLUSTERS:
            assert result.render(output_kind).shape[:2] == result.mask.shape
