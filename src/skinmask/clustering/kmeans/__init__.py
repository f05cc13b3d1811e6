"""K-means: fit centers to a sample of the pixels, then assign every pixel to the nearest."""
