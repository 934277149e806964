"""A deterministic model of how the service runs a pipeline: a scenario in, a trace out."""
