"""A server on another machine: the client's link to it, and the server's view of a checkout that it cannot see."""
