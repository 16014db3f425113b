"""After the plan: what the outcome will be, why it changed, and whether the promise came true."""
