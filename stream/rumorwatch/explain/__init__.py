"""Why one cascade got its verdict, as a page or a graph file."""
