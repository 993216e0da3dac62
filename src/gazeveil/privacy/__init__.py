"""Noise, accounting and release policies."""
