"""The requirements by which the viewer disables controls agree with the methods."""

from contextlib import suppress

import numpy as np
import pytest

import skinmask as sm
from skinmask.config.methods import METHODS
from skinmask.config.output import OUTPUT_KINDS
from skinmask.viewer.schema import describe_controls


def list_sample_values(spec):
    return [spec.default, *(spec.choices or spec.slider_range or (False, True))]


@pytest.mark.parametrize(
    ("method", "name", "required_name"),
    [
        (method, name, required_name)
        for method, method_class in METHODS.items()
        for name, spec in method_class.get_option_specs().items()
        for required_name in spec.requires or ()
    ],
)
def test_option_is_rejected_or_ignored_if_requirement_is_unmet(face, method, name, required_name):
    specs = METHODS[method].get_option_specs()
    allowed = specs[name].requires[required_name]
    unmet = next(
        value for value in list_sample_values(specs[required_name]) if value not in allowed
    )
    expected = sm.cluster(face, METHODS[method](**{required_name: unmet})).labels
    for value in list_sample_values(specs[name]):
        with suppress(sm.OptionError):
            actual = sm.cluster(face, METHODS[method](**{required_name: unmet, name: value})).labels
            assert np.array_equal(actual, expected)


def test_output_kinds_that_fail_without_a_method_require_one(face):
    (control,) = (control for control in describe_controls() if control["key"] == "save")
    result, rendered_kinds = sm.segment(face, None, classifier="kovac"), set()
    for kind in OUTPUT_KINDS:
        with suppress(sm.OptionError):
            result.render(kind)
            rendered_kinds.add(kind)
    assert rendered_kinds == set(OUTPUT_KINDS) - control["choice_requires"].keys()
