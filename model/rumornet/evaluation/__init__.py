"""Measuring models on cascades that they were not trained on, and the report."""
