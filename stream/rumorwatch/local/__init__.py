"""Running on one machine: files, a broker and the demo."""
