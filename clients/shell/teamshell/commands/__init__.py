"""The commands that do more than call one method and print its result."""
