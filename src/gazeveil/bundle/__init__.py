"""The deployable model."""
