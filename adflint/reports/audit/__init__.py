"""The failure table as text, JSON and CSV. Each of those modules has a `render(audit, style)`."""
