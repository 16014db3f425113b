"""What users bring, in memory."""
