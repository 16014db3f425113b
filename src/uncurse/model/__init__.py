"""The built-in model: its curves, its baseline and its priors. Fitter, planner and forecast share it."""
