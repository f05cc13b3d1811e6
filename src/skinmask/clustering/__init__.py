"""The clustering methods, one package each, and the types that they share."""
