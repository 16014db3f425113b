"""Shows and writes results. Computes nothing."""
