"""Posteriors for noisy estimates of like things: under a `normal` prior, or under one that is `learned`."""
