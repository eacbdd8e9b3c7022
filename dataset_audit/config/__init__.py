"""The options, and the config file, jobs and printed commands that come from them."""
