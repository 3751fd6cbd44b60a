"""Pages, pictures and the demo."""
