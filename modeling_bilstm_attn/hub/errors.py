"""Whatever goes wrong with the hub, as a one-line `ValueError`."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import errors

_LOG_IN = "run `hf auth login`, or set HF_TOKEN"
_REFUSED = f"the hub refused the token; {_LOG_IN}"
_NO_PLAN = "the hub asks for a paid plan (402); see the account's billing page"
_NO_PLAN_FOR_SPACES = (
    "the hub runs a Gradio Space only for an account with a paid plan (402); "
    "push the model without --space, or run `bilstm-attn demo` on your own computer"
)
_HUB_FAULTS: dict[type[Exception], str] = {
    errors.RevisionNotFoundError: "the repository has no such revision",
    errors.RepositoryNotFoundError: f"no such folder, and no such repository on the hub; for a private one, {_LOG_IN}",
    errors.LocalTokenNotFoundError: f"the hub needs a token; {_LOG_IN}",
    errors.LocalEntryNotFoundError: "no such folder; the hub cannot be reached, and the cache does not have it",
}


@contextmanager
def hub_errors(repo: str, creates_space: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client lets through those of its HTTP library
        status = getattr(getattr(error, "response", None), "status_code", None)
        no_plan = _NO_PLAN_FOR_SPACES if creates_space else _NO_PLAN
        by_status: dict[object, str] = {401: _REFUSED, 402: no_plan, 403: _REFUSED}
        other = by_status.get(status, f"the hub request failed: {error}")
        reason = next((text for kind, text in _HUB_FAULTS.items() if isinstance(error, kind)), other)
        raise ValueError(f"{repo}: {reason}") from error
