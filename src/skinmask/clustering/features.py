"""The layout of a k-means or SLIC feature vector: three color channels, then the position."""

ROW, COLUMN = 3, 4
FEATURE_COUNT = 5
