"""cordon's benchmarks. Each module in topics/ has a function `run(bench: Bench) -> None`."""
