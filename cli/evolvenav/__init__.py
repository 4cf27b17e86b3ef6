"""EvolveNav's command line. Each command imports what it needs, so that `--help` and `score` never load torch."""
