"""Starting and stopping seats."""
