"""The built-in marketing mix model: docs/fitting.md states it in full."""
