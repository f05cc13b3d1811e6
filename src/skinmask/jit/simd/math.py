"""Approximations, accurate to about five digits, of functions that have no vector instruction."""

import numpy as np

from skinmask.jit.decorators import inline
from skinmask.jit.simd.vector import Vector, bitcast, maximum, minimum, to_float32, to_int32, where

# These are least-squares fits of 2^x on 0..1, of atan(x) / (x pi / 2) in x^2 on 0..1, and of
# x^(-2/3) near 1.
_EXP2_COEFFICIENTS = (0.00187536748, 0.00898734745, 0.0558358192, 0.240146583, 0.693154718, 1.0)
_ATAN_COEFFICIENTS = (
    -0.00252101316, 0.0136926394, -0.03525628, 0.0611254763,
    -0.0884392685, 0.126961557, -0.212182426, 0.636619294,
)  # fmt: skip
_CUBE_ROOT_COEFFICIENTS = (-0.495277683, 2.04616575, -3.27317215, 2.7222778)
_LOG2_E = float(np.log2(np.e))
_EXPONENT_BIAS, _MANTISSA_BITS = 127, 23


@inline
def evaluate_polynomial(x: Vector, coefficients: tuple[float, ...]) -> Vector:
    """Evaluate a polynomial by Horner's method; the highest power comes first."""
    result = to_float32(coefficients[0])
    for i in range(1, len(coefficients)):
        result = result * x + coefficients[i]
    return result


@inline
def squared_norm(x: Vector, y: Vector, z: Vector) -> Vector:
    """Return the squared Euclidean norm of (x, y, z)."""
    return x * x + y * y + z * z


@inline
def exp(x: Vector) -> Vector:
    """Return e^x, clamped to the range from 2^-120 to 2^120."""
    power = minimum(maximum(x * _LOG2_E, -120), 120)
    exponent = to_int32(power + _EXPONENT_BIAS)
    fraction = power - (exponent - _EXPONENT_BIAS)
    return bitcast(exponent << _MANTISSA_BITS) * evaluate_polynomial(fraction, _EXP2_COEFFICIENTS)


@inline
def cube_root(x: Vector) -> Vector:
    """Return the cube root of positive `x`."""
    # A third of the exponent bits gives an estimate of x^(-1/3), which a polynomial corrects.
    inverse = bitcast(to_int32(0x54A21D2A - bitcast(x) * (1 / 3)))
    estimate = x * inverse * inverse
    return estimate * evaluate_polynomial(estimate * inverse, _CUBE_ROOT_COEFFICIENTS)


@inline
def atan2_normalized(y: Vector, x: Vector) -> Vector:
    """Return atan2(y, x) as a fraction of 90 degrees; y and x are non-negative and not both 0."""
    slope = minimum(y, x) / maximum(y, x)
    angle = slope * evaluate_polynomial(slope * slope, _ATAN_COEFFICIENTS)
    return where(y > x, 1 - angle, angle)
