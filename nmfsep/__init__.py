"""Non-negative matrix factorization for speech."""
