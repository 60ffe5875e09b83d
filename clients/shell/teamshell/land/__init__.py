"""`team land`: merge done cards, check the result, and move the base to the very commit that passed."""
