"""The `ResponseCurves` and the fitted model of mmm-framework."""
