"""Arrays in; allocation, prices and optimality gap out. Knows no names and no files."""
