"""Reaching Kafka, and looking after its topics."""
