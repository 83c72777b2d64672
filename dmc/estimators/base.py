"""What dmc's estimators share."""

import copy
from typing import Any, Self

from sklearn.base import BaseEstimator

from dmc.execution.runner import client_address


class DaskEstimator(BaseEstimator):
    """An estimator whose `client` may be a live Dask client or cluster, which cannot be copied.

    Copies and clones use that same client. A pickle holds its address, and never its TLS keys.
    """

    client: Any

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": client_address(self.client)}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        memo[id(self.client)] = self.client
        twin.__dict__.update(copy.deepcopy(vars(self), memo))
        return twin

    def __sklearn_clone__(self) -> Self:
        detached = copy.copy(self).set_params(client=None)
        return BaseEstimator.__sklearn_clone__(detached).set_params(client=self.client)
