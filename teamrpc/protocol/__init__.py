"""The contract with clients: methods, their params and results, and the words that they share."""
