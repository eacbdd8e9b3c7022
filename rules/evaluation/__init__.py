"""How far a measured score can be trusted."""
