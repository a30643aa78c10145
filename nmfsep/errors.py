"""The one error that nmfsep raises on purpose."""


class InputError(ValueError):
    """An array, file or option that cannot be used. The message is one line and says why."""
