"""Models: the registry, backbones, methods, benchmarks and evaluation."""
