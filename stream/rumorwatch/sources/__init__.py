"""Records from files, folders, standard input and live streams."""
