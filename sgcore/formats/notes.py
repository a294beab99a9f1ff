"""Warnings about many graphs, each said once."""

from sgcore.wording import count_of, some_of


class Notes:
    def __init__(self) -> None:
        self._graphs: dict[str, dict[str, None]] = {}

    def add(self, message: str, graph_id: str | None = None) -> None:
        graphs = self._graphs.setdefault(message, {})
        if graph_id is not None:
            graphs[graph_id] = None

    def messages(self) -> list[str]:
        return [
            f"{message} ({count_of(len(graphs), 'graph')}: {some_of(list(graphs))})" if graphs else message
            for message, graphs in self._graphs.items()
        ]
