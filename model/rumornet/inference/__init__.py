"""From a view of a cascade to class probabilities."""
