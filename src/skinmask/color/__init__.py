"""Color spaces, color encodings and skin tone."""
