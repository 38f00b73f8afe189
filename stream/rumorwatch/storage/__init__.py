"""What is stored in the internal topics, as bytes."""
