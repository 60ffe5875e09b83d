"""The parts of whole_plan.py: a plan, its agent and its check, the ways to get it to main, and the audit."""
