"""Storage, directory traversal, and reading images, masks and video."""
