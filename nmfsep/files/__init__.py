"""Audio and label files."""
