"""Simulated worlds with known curves, on which each tool's plan and promise are scored."""
