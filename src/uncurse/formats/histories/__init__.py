"""Histories of spend and outcome, and the lift tests that go with them."""
