"""Other tools' fitted models."""
