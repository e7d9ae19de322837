"""The one exception that means "the input is wrong", as opposed to "the program is wrong"."""


class MutoscopeError(ValueError):
    """A mistake that the user can mend. Its message is one line that names the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise MutoscopeError(message)
