"""From curves and rules to a plan, valued on draws that did not choose it."""
