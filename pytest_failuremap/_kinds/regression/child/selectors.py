"""A selector names tests as pytest's command line does: a folder, a file or a node id."""


def selects(selector: str, node_id: str) -> bool:
    """Whether the node is the one selected, or lies within it, or is one of its parameters."""
    if not node_id.startswith(selector):
        return False
    rest = node_id[len(selector) :]
    return not rest or rest.startswith(("::", "[", "/"))


def path_of(selector: str) -> str:
    return selector.partition("::")[0]
