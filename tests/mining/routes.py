"""Hold the miner to one route."""

from unittest.mock import patch

from dmc.mining.routes import Routes


def only_route(name):
    """Where that route does not apply, the one over samples."""
    ranked = Routes._ranked_names
    return patch.object(
        Routes, "_ranked_names", lambda self: [name if name in ranked(self) else "samples"]
    )
