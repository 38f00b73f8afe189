"""What is stored in the internal topics and on disk, as bytes."""
