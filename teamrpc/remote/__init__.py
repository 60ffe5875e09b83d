"""A server on another machine: the client's end of it, and what it learns of a checkout that it cannot see."""
