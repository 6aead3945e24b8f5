"""HTML to PNG, through one warm Chromium."""
