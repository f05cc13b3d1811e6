"""The internal image type, and conversion, resizing and subsampling."""
