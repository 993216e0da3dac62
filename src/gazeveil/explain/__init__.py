"""Shapley values of any function."""
