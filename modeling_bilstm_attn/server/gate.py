"""What a request must pass before its body is parsed: the token, a place in the queue and the limit on size."""

import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 8_000_000
MAX_WAITING = 128  # requests, those at work included

_TOO_LARGE = HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes")


class Gate:
    """For every POST. The rest is public, so that a health check needs no token and never waits."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token, self._waiting = app, token, 0

    def _refusal(self, headers: Headers) -> HTTPException | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), (self._token or "").encode())
        if self._token and not is_right:
            return HTTPException(401, "send the header `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _TOO_LARGE
        if self._waiting >= MAX_WAITING:
            return HTTPException(503, f"{MAX_WAITING} requests are waiting; try again", {"Retry-After": "1"})
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope)):
            return await JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )
        size = 0

        async def counted() -> Message:  # a chunked body does not say how long it is
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(_TOO_LARGE.status_code, _TOO_LARGE.detail)
            return message

        self._waiting += 1
        try:
            await self._app(scope, counted, send)
        finally:
            self._waiting -= 1
