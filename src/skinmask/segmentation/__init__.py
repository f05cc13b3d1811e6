"""Decisions, regions, rendering and the result."""
