"""One module per command, wiring the stages together."""
