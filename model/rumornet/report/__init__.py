"""From outcomes to figures, and from figures to one page."""
