"""One `Document` for each kind of result."""
