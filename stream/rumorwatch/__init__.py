"""The rumorwatch service."""
