"""Task models and their training, with and without privacy."""
