"""Benchmarks and accuracy checks that compare fluister with other engines and with itself."""
