"""The model's side of the service, and its process."""
