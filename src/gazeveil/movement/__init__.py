"""Cleaning, windows and window features."""
