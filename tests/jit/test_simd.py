"""Each SIMD operation is compared with NumPy. The test kernels bypass the disk cache."""

import operator

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skinmask.jit import simd
from skinmask.jit.decorators import inline

LENGTH = 2 * simd.LANES + 5  # The last vector is partial.
WIDTHS = (1, simd.LANES - 1, simd.LANES, simd.LANES + 1, LENGTH)
GUARD_VALUE = 99

RNG = np.random.default_rng(0)
FLOATS = RNG.uniform(-50, 50, (2, LENGTH)).astype(np.float32)
INTS = RNG.integers(-5, 6, (2, LENGTH), np.int32)


def map_vectors(function, left, right=None, dtype=np.float32):
    """Return `function(a, b)`, compiled and applied to the vectors of two 1-D arrays."""
    compiled = inline(function)

    @numba.njit
    def apply_function(left, right, out):
        for i in range(0, len(out), simd.LANES):
            simd.store(out, i, compiled(simd.load(left, i), simd.load(right, i)))

    out = np.empty(len(left), dtype)
    apply_function(left, left if right is None else right, out)
    return out


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "int32", "float32"])
def test_load_widens_items_and_reads_zero_past_row_end(dtype):
    @numba.njit
    def load_row(array, out):
        for x in range(0, array.shape[1], simd.LANES):
            simd.store(out, x, simd.load(array, (1, x)))

    for width in WIDTHS:
        array = (np.arange(3 * width).reshape(3, width) - 2 * width + 1).astype(dtype)
        actual = np.full(width + -width % simd.LANES, GUARD_VALUE, np.float32)
        load_row(array, actual)
        assert_array_equal(actual[:width], array[1])
        assert not actual[width:].any()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "float32"])
def test_store_converts_items_and_stops_at_row_end(dtype):
    @numba.njit
    def store_row(array):
        for x in range(0, array.shape[1], simd.LANES):
            simd.store(array, (1, x), simd.iota(x) + 250)

    for width in WIDTHS:
        actual = np.full((3, width), GUARD_VALUE, dtype)
        expected = actual.copy()
        expected[1] = (np.arange(width) + 250).astype(dtype)
        store_row(actual)
        assert_array_equal(actual, expected)


@pytest.mark.parametrize("array", [np.zeros(32), np.zeros(32, np.int64), INTS[0, ::2]])
def test_load_rejects_64_bit_and_strided_arrays(array):
    with pytest.raises((TypeError, numba.TypingError), match="array must be C-contiguous"):
        numba.njit(lambda array: simd.reduce_sum(simd.load(array, 0)))(array)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_load_rgb_deinterleaves_and_reads_zero_past_row_end(dtype):
    @numba.njit
    def load_row(pixels, planes):
        for x in range(0, pixels.shape[1], simd.LANES):
            channels = simd.load_rgb(pixels, (1, x))
            for channel in range(3):
                simd.store(planes, (channel, x), channels[channel])

    for width in WIDTHS:
        pixels = np.random.default_rng(width).integers(1, 1 << 16, (3, width, 3)).astype(dtype)
        actual = np.full((3, width + -width % simd.LANES), GUARD_VALUE, np.float32)
        load_row(pixels, actual)
        assert_array_equal(actual[:, :width], pixels[1].T)
        assert not actual[:, width:].any()


@pytest.mark.parametrize("channel_count", [1, 2, 3, 4])
def test_store_pixels_interleaves_and_stops_at_row_end(channel_count):
    @numba.njit
    def store_row(pixels):
        for x in range(0, pixels.shape[1], simd.LANES):
            first = simd.iota(x) * 4
            channels = (first, first + 1, first + 2, first + 3)
            simd.store_pixels(pixels, (1, x), channels[:channel_count])

    for width in WIDTHS:
        actual = np.full((3, width, channel_count), GUARD_VALUE, np.uint8)
        expected = actual.copy()
        expected[1] = np.arange(4 * width).reshape(width, 4)[:, :channel_count]
        store_row(actual)
        assert_array_equal(actual, expected)


def test_add_pixel_accumulates_color_and_count():
    @numba.njit
    def add_pixels(sums, colors):
        for i in range(len(colors) - 1):
            simd.add_pixel(sums, (1, 2), colors, i)

    colors = np.random.default_rng(0).integers(0, 256, (10, 3), np.uint8)
    actual, expected = np.ones((2, 2, 4, 4), np.uint32)
    expected[1, 2] += np.array([*colors[:-1].sum(axis=0), 9], np.uint32)
    add_pixels(actual, colors)
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_gather_reads_last_item_for_index_out_of_range(dtype):
    table = (np.arange(12).reshape(3, 4) * 7 - 30).astype(dtype)
    indices = np.arange(LENGTH, dtype=np.int32) - 5
    expected = table.ravel()[np.where((indices >= 0) & (indices < table.size), indices, -1)]
    assert_array_equal(map_vectors(lambda a, _: simd.gather(table, a), indices), expected)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne"])
@pytest.mark.parametrize("operands", [FLOATS, INTS], ids=["float32", "int32"])
def test_operator_matches_numpy(name, operands):
    function = getattr(operator, name)
    assert_array_equal(map_vectors(lambda a, b: function(a, b), *operands), function(*operands))


@pytest.mark.parametrize("name", ["and_", "or_", "lshift", "rshift", "iadd", "imul", "iand"])
def test_bitwise_and_in_place_operators_match_numpy(name):
    function, left, right = getattr(operator, name), INTS[0] * 100, np.abs(INTS[1])
    actual = map_vectors(lambda a, b: function(a, b), left, right, np.int32)
    assert_array_equal(actual, function(left, right))


@pytest.mark.parametrize("operands", [FLOATS, 2 * INTS + 1], ids=["float32", "int32"])
def test_division_is_always_float32(operands):
    expected = np.divide(*operands, dtype=np.float32)
    assert_array_equal(map_vectors(lambda a, b: a / b, *operands), expected)


def test_scalar_operand_is_broadcast_and_does_not_widen():
    values = FLOATS[0]
    assert_array_equal(map_vectors(lambda a, _: a * 0.1, values), values * np.float32(0.1))
    assert_array_equal(map_vectors(lambda a, _: 3 - a, values), 3 - values)
    assert_array_equal(map_vectors(lambda a, _: a + 0.5, INTS[0]), INTS[0] + 0.5)


def test_casts_match_numpy():
    floats, ints = FLOATS[0], INTS[0] * 100
    assert_array_equal(map_vectors(lambda a, _: simd.to_int32(a), floats), np.trunc(floats))
    assert_array_equal(map_vectors(lambda a, _: simd.to_int8(a), ints), ints.astype(np.int8))
    assert_array_equal(map_vectors(lambda a, _: simd.to_float32(a > 0), ints), ints > 0)
    large = np.full(LENGTH, 2**24 + 1, np.int32)  # A float32 cannot represent this value.
    assert_array_equal(map_vectors(lambda a, _: simd.to_float32(a), large, dtype=np.int32), 2**24)


def test_int8_vector_adds_bool_vectors():
    actual = map_vectors(lambda a, b: simd.to_int8(a > 0) + (b > 0) + (a == b), *INTS)
    assert_array_equal(actual, np.sum([INTS[0] > 0, INTS[1] > 0, INTS[0] == INTS[1]], axis=0))


def test_bitcast_matches_view():
    floats, bits = FLOATS[0], FLOATS[0].view(np.int32)
    assert_array_equal(map_vectors(lambda a, _: simd.bitcast(a), floats, dtype=np.int32), bits)
    assert_array_equal(map_vectors(lambda a, _: simd.bitcast(a), bits), floats)


def test_iota_counts_from_start():
    actual = map_vectors(lambda _a, _b: simd.iota(-3), INTS[0, : simd.LANES])
    assert_array_equal(actual, np.arange(simd.LANES) - 3)


@pytest.mark.parametrize("operands", [FLOATS, INTS], ids=["float32", "int32"])
def test_selection_matches_numpy(operands):
    left, right = operands
    actual = map_vectors(lambda a, b: simd.where((a > 0) & (b > 0) | (a < -3), b, 7), left, right)
    assert_array_equal(actual, np.where((left > 0) & (right > 0) | (left < -3), right, 7))
    assert_array_equal(map_vectors(lambda a, b: simd.minimum(a, b), *operands), operands.min(0))
    assert_array_equal(map_vectors(lambda a, b: simd.maximum(a, b), *operands), operands.max(0))


@pytest.mark.parametrize("operands", [FLOATS, INTS], ids=["float32", "int32"])
def test_reductions_match_numpy(operands):
    @numba.njit
    def reduce_vector(values):
        vector = simd.load(values, 0)
        low, high = simd.reduce_min(vector), simd.reduce_max(vector)
        return simd.reduce_sum(vector), low, high, simd.reduce_sum(vector > 0)

    for shift in range(simd.LANES):  # The extreme values visit every lane.
        values = np.roll(operands[0, : simd.LANES], shift)
        expected = values.sum(), values.min(), values.max(), np.count_nonzero(values > 0)
        assert reduce_vector(values) == pytest.approx(expected, rel=1e-5)


def test_to_bitmask_puts_lane_zero_in_lowest_bit():
    compute_bitmask = numba.njit(lambda flags: simd.to_bitmask(simd.load(flags, 0) != 0))
    for expected in (0, 1, 0x8000, 0xFFFF, 0x1234):
        flags = (expected >> np.arange(simd.LANES) & 1).astype(bool)
        assert compute_bitmask(flags) == expected


def test_bit_counts_match_numpy():
    count_bits = numba.njit(lambda word: (simd.popcount(word), simd.count_trailing_zeros(word)))
    for word in (0, 1, 0b101000, 1 << 40, -1, -(1 << 63)):
        bits = np.array([word]).view(np.uint64)
        expected = np.bitwise_count(bits)[0], np.bitwise_count(~bits & (bits - 1))[0]
        assert count_bits(word) == expected


def test_sqrt_matches_numpy():
    values = np.abs(FLOATS[0])
    assert_array_equal(map_vectors(lambda a, _: simd.sqrt(a), values), np.sqrt(values))


def test_polynomial_and_squared_norm_match_numpy():
    x, y = FLOATS
    actual = map_vectors(lambda a, _: simd.evaluate_polynomial(a, (2.0, -1.0, 3.0)), x)
    assert_allclose(actual, np.polyval([2, -1, 3], x), rtol=1e-6)
    actual = map_vectors(lambda a, b: simd.squared_norm(a, b, a - b), x, y)
    assert_allclose(actual, x**2 + y**2 + (x - y) ** 2, rtol=1e-6)


def test_exp_is_accurate_and_clamped():
    values = np.append(np.linspace(-80, 80, 10_001), (-1e30, 1e30)).astype(np.float32)
    expected = np.append(np.exp(values[:-2].astype(float)), (2.0**-120, 2.0**120))
    assert_allclose(map_vectors(lambda a, _: simd.exp(a), values), expected, rtol=2e-5)


def test_cube_root_is_accurate():
    values = np.geomspace(1e-6, 1e6, 10_001, dtype=np.float32)
    assert_allclose(map_vectors(lambda a, _: simd.cube_root(a), values), np.cbrt(values), rtol=2e-5)


def test_atan2_normalized_is_accurate():
    y, x = np.indices((256, 256), np.float32).reshape(2, -1)[:, 1:]
    actual = map_vectors(lambda a, b: simd.atan2_normalized(a, b), y, x)
    assert_allclose(actual, np.arctan2(y, x) / (np.pi / 2), atol=1e-6)
