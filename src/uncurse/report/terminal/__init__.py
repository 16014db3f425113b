"""Each result in the terminal."""
