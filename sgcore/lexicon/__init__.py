"""How close two labels, attribute values or predicates are, from 0 to 5. One scale serves g and u alike."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.io.text_files import packaged_table
from sgcore.lexicon.concepts import Concepts, Labels, Predicates, Values
from sgcore.lexicon.extensions import extended
from sgcore.lexicon.words import words


class Lexicon:
    def __init__(self, table: Mapping[str, Any]) -> None:
        self.labels = Labels(table["labels"])
        self.keys = Concepts(table["keys"])
        self.commentary_keys = {words(key) for key in table["keys"]["commentary"]}
        self.values = Values(table["values"])
        self.predicates = Predicates(table["predicates"])
        self.digest = digest_json([table, packaged_table("sgcore", "vocabulary")])
        self._table = table

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers get the tables, since remembered look-ups cannot be pickled."""
        return Lexicon, (self._table,)


@cache
def default_lexicon() -> Lexicon:
    return Lexicon(packaged_table("sgcore", "lexicon"))


def load_lexicon(extensions: Sequence[Path]) -> Lexicon:
    """The built-in tables, with the entries of the user's files added."""
    table, lexicon = packaged_table("sgcore", "lexicon"), default_lexicon()
    for path in extensions:
        table = extended(table, path)
        try:
            lexicon = Lexicon(table)
        except ValueError as error:
            raise InputError(f"{path}: {error}.") from None
    return lexicon
