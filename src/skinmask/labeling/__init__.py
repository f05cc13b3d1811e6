"""Operations on label images and masks: runs, connected components, statistics and morphology."""

IGNORE_LABEL = -1  # Kernels index tables by label + 1, so this value cannot change.
