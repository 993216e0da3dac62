"""Readers: one file per vendor or public data set."""
