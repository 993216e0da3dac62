"""`python -m gazeveil`."""

from gazeveil.cli import main

main()
