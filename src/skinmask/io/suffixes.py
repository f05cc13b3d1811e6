"""The file name suffixes of the supported formats."""

# fmt: off
IMAGE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif",
    ".gif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".qoi", ".tga",
})
VIDEO_SUFFIXES = frozenset({
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts",
    ".wmv", ".flv", ".3gp", ".ogv", ".y4m", ".mxf", ".h264", ".hevc", ".h265", ".264", ".265",
    ".m2v", ".ivf", ".mjpeg",
})
# fmt: on
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
