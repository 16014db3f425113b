"""Checking a plan by simulating histories, and fitting and planning each again."""
