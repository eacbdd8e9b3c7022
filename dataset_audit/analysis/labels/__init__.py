"""Label issues, class overlap and the predictions that show them."""
