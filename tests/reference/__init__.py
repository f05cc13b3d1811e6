"""Slow reference implementations of the methods, which follow the papers step by step."""
