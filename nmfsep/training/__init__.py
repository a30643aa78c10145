"""Train the networks of chapter 11. Only this package needs JAX; running them needs numpy."""
