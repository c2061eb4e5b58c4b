"""Benchmarks of a server and its workers. From bench/, run `python3 -m fleet.NAME`."""
