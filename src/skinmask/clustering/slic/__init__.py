"""SLIC: fit centers on a lattice of pixels, assign every pixel once, and enforce connectivity."""
