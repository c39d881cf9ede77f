"""nbwatch, through its real commands, beside its peers. See docs/benchmarks.md."""
