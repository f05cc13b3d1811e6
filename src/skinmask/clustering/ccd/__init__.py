"""Clustering by the color connectedness degree (CCD).

See Gouiffès, "Adaptive clustering by analysis of the connectedness degree. Application to skin
segmentation". A padded plane is (H + 2, W + 2), with `IGNORE_LABEL` in its border.
"""
