"""Episodes and the benchmarks' files: reading, downloading and checking them."""
