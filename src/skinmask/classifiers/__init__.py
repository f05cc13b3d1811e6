"""The color rules, the network, and loading a classifier by name."""
