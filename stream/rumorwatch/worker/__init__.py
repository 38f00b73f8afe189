"""The Faust application, with its health and metrics."""
