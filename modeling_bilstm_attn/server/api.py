"""`bilstm-attn serve`: headlines over HTTP."""

import asyncio
import ipaddress
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ..core.text_chunks import MAX_SUGGESTIONS
from ..predictors.headlines import HeadlineWriter
from ..runtime.engine import usable_threads
from .gate import Gate

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "BILSTM_ATTN_TOKEN"
MAX_ARTICLES = 1000
_GRACE_SECONDS = 30
_WARM_UP = "昨晚，主队以3-1战胜客队。赛后，主教练称赞了全队。"


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    articles: Annotated[list[str], Field(max_length=MAX_ARTICLES)]
    num: Annotated[int | None, Field(ge=1, le=MAX_SUGGESTIONS, description="Headlines that differ; 1 by default.")] = (
        None
    )
    max_chars: Annotated[int | None, Field(ge=1, le=10_000)] = None
    prefix: Annotated[str | None, Field(max_length=200, description="Each headline opens with this.")] = None
    style: Literal["cut", "free"] | None = None


class Headline(BaseModel):
    headline: str
    score: float


class Written(BaseModel):
    headlines: list[Headline]


class Refused(BaseModel):
    error: str


class Answer(BaseModel):
    results: list[Written | Refused] = Field(description="One for each article, in order.")


def _objection(writer: HeadlineWriter, article: str) -> str:
    try:
        article.encode()
    except UnicodeEncodeError:
        return "the article holds half of a surrogate pair"
    return writer.objection(article)


def _answer(writer: HeadlineWriter, query: Query) -> dict[str, Any]:
    objections = [_objection(writer, article) for article in query.articles]
    readable = [article for article, objection in zip(query.articles, objections, strict=True) if not objection]
    found = iter(writer.suggest(readable, query.num or 1, query.max_chars, query.prefix or "", False, query.style))
    results = [{"error": why} if why else {"headlines": [one._asdict() for one in next(found)]} for why in objections]
    return {"results": results}


def _invalid(_request: Request, error: Any) -> JSONResponse:
    """Without the input, which FastAPI would echo."""
    faults = (f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5])
    return JSONResponse({"error": "; ".join(faults).encode(errors="replace").decode()}, 422)


def _refused(_request: Request, error: Any) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def build(writer: HeadlineWriter, token: str | None = None) -> FastAPI:
    # The pages of documentation would load their scripts from elsewhere.
    app = FastAPI(title="bilstm-attn", docs_url=None, redoc_url=None)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _refused)
    app.add_middleware(Gate, token=token)
    workers = ThreadPoolExecutor(1 if writer.runs_on_torch else usable_threads())

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post(
        "/headlines", response_model=Answer, responses={code: {"model": Refused} for code in (401, 413, 422, 503)}
    )
    async def headlines(query: Query) -> JSONResponse:
        try:
            return JSONResponse(await asyncio.wrap_future(workers.submit(_answer, writer, query)))
        except ValueError as error:
            raise HTTPException(422, str(error)) from error

    return app


def serve(writer: HeadlineWriter, host: str, port: int, token: str | None) -> None:
    """Until SIGTERM or Ctrl-C. Requests that have begun are answered first."""
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    if not (token or ipaddress.ip_address(address[0]).is_loopback):
        raise ValueError(f"{host} can be reached from other computers; set {TOKEN_VARIABLE} to a secret token")
    app, name = build(writer, token), f"[{host}]" if ":" in host else host
    if not token:  # or a web page could reach it, under a name of its own that leads here
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[name, "localhost", "127.0.0.1"])
    writer.suggest([_WARM_UP], 1, check=False)
    with socket.create_server(address, family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        logger.info("serving on http://%s:%d", name, listener.getsockname()[1])
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS)
        uvicorn.Server(config).run([listener])
