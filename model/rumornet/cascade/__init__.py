"""A cascade as it grows, and when to look at it. Nothing here needs torch."""
