"""Records of launches, for Python and as a page. See docs/inspector.md."""
