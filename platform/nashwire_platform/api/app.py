"""The FastAPI application."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from nashwire_platform.api import control, live, metrics, reading, watching
from nashwire_platform.api.common import Problem
from nashwire_platform.api.guard import Guard
from nashwire_platform.api.pages import add_pages
from nashwire_platform.hub import Hub
from nashwire_platform.run import Conflict
from nashwire_platform.store import UnknownRun
from nashwire_schemas.errors import InputError, NashwireError

_STATUS = {UnknownRun: 404, Conflict: 409, InputError: 422, NashwireError: 503}


@dataclass
class Health:
    status: Literal["ok"]
    live_runs: int


def create_app(hub: Hub, token: str | None) -> FastAPI:
    app = FastAPI(
        title="nashwire",
        version=version("nashwire"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    app.state.hub = hub
    app.add_middleware(Guard, token=token)
    for module in reading, watching, control, live, metrics:
        app.include_router(module.router)
    add_pages(app)

    @app.get("/health")
    async def health() -> Health:
        return Health("ok", len(hub.live))

    @app.exception_handler(NashwireError)
    async def refused(_: Request, error: NashwireError) -> JSONResponse:
        return _problem(str(error), next(status for kind, status in _STATUS.items() if isinstance(error, kind)))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer repeats the input, and fails if that holds NaN.
        lines = [f"{'.'.join(map(str, failure['loc']))}: {failure['msg']}" for failure in error.errors()[:5]]
        return _problem("\n".join(lines), 422)

    return app


def _problem(detail: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
