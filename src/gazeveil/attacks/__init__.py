"""Attacks on data, releases and models."""
