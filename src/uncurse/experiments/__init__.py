"""Geo tests: choosing the geos, and reading the result."""
