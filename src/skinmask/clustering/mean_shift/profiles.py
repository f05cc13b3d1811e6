"""The kernel profiles and convergence limits of mean shift, in both domains."""

from skinmask.config.enums import KernelProfile
from skinmask.jit import simd
from skinmask.jit.decorators import inline

_GAUSSIAN_SUPPORT = 3.0
# The weight is 0 beyond this radius, in bandwidths.
SUPPORT_RADII = {
    KernelProfile.UNIFORM: 1.0,
    KernelProfile.EPANECHNIKOV: 1.0,
    KernelProfile.GAUSSIAN: _GAUSSIAN_SUPPORT,
}
TOLERANCE = 1e-3  # A window has converged when it shifts by less than this many bandwidths.
EXACT_MAX_ITERATIONS = 1000


@inline
def compute_weight(squared_distance: simd.Vector, profile: int) -> simd.Vector:
    """Evaluate the `KernelProfile` with the value `profile`; the distance is in bandwidths."""
    if profile == KernelProfile.UNIFORM.value:
        return simd.to_float32(squared_distance <= 1)
    if profile == KernelProfile.EPANECHNIKOV.value:
        return simd.maximum(1 - squared_distance, 0)
    weight = simd.exp(squared_distance * -0.5)
    return simd.where(squared_distance <= _GAUSSIAN_SUPPORT**2, weight, 0)
