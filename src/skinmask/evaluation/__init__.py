"""Scores, labeled data sets, sweeps and reports."""
