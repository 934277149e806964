"""Definitions and findings as typed objects. Nothing changes them once they are built."""
