"""Names that do not clash."""

from collections import Counter
from collections.abc import Iterable


class UniqueNames:
    """Hands out names that differ even where case is ignored, as it is in Windows' and macOS's folders."""

    def __init__(self, taken: Iterable[str] = (), separator: str = "-") -> None:
        self._taken = {name.casefold() for name in taken}
        self._separator = separator
        self._copies = Counter[str]()

    def make(self, wanted: str) -> str:
        """Returns the wanted name; or if that is taken, the name with the separator and 2, 3 and so on."""
        name = wanted
        while name.casefold() in self._taken:
            self._copies[wanted.casefold()] += 1
            name = f"{wanted}{self._separator}{self._copies[wanted.casefold()] + 1}"
        self._taken.add(name.casefold())
        return name
