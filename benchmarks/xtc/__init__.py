"""XTC-Bench (Wang et al., arXiv 2604.25072), read from the files that its own pipeline writes."""

BENCHMARK = "xtc"
