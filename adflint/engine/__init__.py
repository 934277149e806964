"""Each command from end to end."""
