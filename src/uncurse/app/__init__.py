"""The local web planner: screens over the same API and documents as the command line."""
