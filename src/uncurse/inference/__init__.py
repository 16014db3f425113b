"""Statistics on posterior draws."""
