"""The sentences that open each result."""
