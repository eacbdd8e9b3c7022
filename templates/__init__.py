"""Jinja templates, styles and scripts of the HTML report."""
