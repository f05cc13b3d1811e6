"""Every use of the internals of Numba and llvmlite: decorators, the cache and SIMD types."""
