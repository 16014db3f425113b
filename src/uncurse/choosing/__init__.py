"""Choosing among named options without the winner's curse."""
