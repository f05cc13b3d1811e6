"""Output paths, provenance, the overwrite policy, and encoding images, tables and video."""
