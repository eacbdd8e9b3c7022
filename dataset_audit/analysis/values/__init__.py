"""What single columns hold: shares, spellings and sentinels."""
