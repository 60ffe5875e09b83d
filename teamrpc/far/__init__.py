"""A server on another machine: the tether to it, and what it learns of a checkout that it cannot see."""
