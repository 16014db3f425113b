"""Everything in the outcome that media did not cause: its terms, their sizes, and the noise."""
