"""One module per benchmark. Each has `run()`, which yields `bench.table.Table`s."""
