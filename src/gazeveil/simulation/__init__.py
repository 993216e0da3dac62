"""Simulated people and recordings."""
