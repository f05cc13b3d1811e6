"""Thread counts, the worker pool, prefetching and interrupts."""
