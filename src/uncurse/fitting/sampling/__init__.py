"""Markov chains over each medium's curve, return and bias, given evidence that is already whitened."""
