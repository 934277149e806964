"""Searches for a scenario that shows a harm, shrinks it and replays it."""
