"""What a command tells its user besides its result."""

import sys


def say(message: object) -> None:
    """Print one line on stderr, even if it quotes a file name with control characters."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(message))
    print(f"nmfsep: {text}", file=sys.stderr)
