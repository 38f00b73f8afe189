"""Whether two texts make one claim."""
