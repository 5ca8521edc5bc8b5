"""Undo and redo, over values that never change."""

from typing import Generic, TypeVar

T = TypeVar("T")


class History(Generic[T]):
    def __init__(self, first: T) -> None:
        self.versions = [first]
        """All that undoing and redoing can reach."""
        self.place = 0
        self.now = first
        """Other threads may read it at any time."""

    @property
    def can_undo(self) -> bool:
        return self.place > 0

    @property
    def can_redo(self) -> bool:
        return self.place < len(self.versions) - 1

    def push(self, version: T) -> None:
        self.versions[self.place + 1 :] = [version]
        self.redo()

    def amend(self, version: T) -> None:
        """Replace the present version, as no step of its own."""
        self.now = self.versions[self.place] = version

    def undo(self) -> None:
        self.place -= self.can_undo
        self.now = self.versions[self.place]

    def redo(self) -> None:
        self.place += self.can_redo
        self.now = self.versions[self.place]
