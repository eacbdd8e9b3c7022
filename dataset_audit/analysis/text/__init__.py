"""Text quality and shortcut tokens."""
