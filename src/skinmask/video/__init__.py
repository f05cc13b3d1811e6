"""Temporally smoothed masks for a stream of frames, and the files made from them."""
