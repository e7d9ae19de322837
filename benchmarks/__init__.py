"""Benchmarks. Unlike the package, they may know a game."""
