"""Changes to other packages that can be taken back."""

from contextlib import ExitStack


def patch(owner: object, name: str, value: object, undo: ExitStack) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
