"""Find and run the rules, and judge their findings."""
