"""Quality measures and alignment."""
