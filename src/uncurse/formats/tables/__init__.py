"""The one table reader, under histories, curves, plans and estimates."""
