"""The `torch` driver: torch.compile, observed in Dynamo and in Inductor."""
