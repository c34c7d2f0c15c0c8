"""The FastAPI application."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.routing import compile_path

from nashwire_platform.api import control, estimates, graph, live, metrics, reading, watching
from nashwire_platform.api.common import Problem, problem
from nashwire_platform.api.guard import Guard
from nashwire_platform.api.limits import Throttle
from nashwire_platform.api.pages import add_pages
from nashwire_platform.runtime.hub import Hub
from nashwire_platform.runtime.run import Conflict
from nashwire_platform.store import Damaged, UnknownRun
from nashwire_schemas.errors import InputError, NashwireError

_STATUS = {UnknownRun: 404, Conflict: 409, Damaged: 409, InputError: 422, NashwireError: 503}


@dataclass
class Health:
    status: Literal["ok"]
    live_runs: int


def create_app(hub: Hub, token: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="nashwire",
        version=version("nashwire"),
        docs_url=None,
        redoc_url=None,
        static_url="/swagger",
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    app.state.hub = hub
    app.add_middleware(Guard, token=token)
    app.add_middleware(Throttle)
    for module in reading, watching, graph, estimates, control, live, metrics:
        app.include_router(module.router)
    add_pages(app)

    @app.get("/health")
    async def health() -> Health:
        return Health("ok", len(hub.live))

    @app.exception_handler(NashwireError)
    async def refused(_: Request, error: NashwireError) -> JSONResponse:
        return problem(next(status for kind, status in _STATUS.items() if isinstance(error, kind)), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer repeats the input, and fails if that holds NaN.
        lines = [f"{'.'.join(map(str, failure['loc']))}: {failure['msg']}" for failure in error.errors()[:5]]
        return problem(422, "\n".join(lines))

    @app.exception_handler(405)
    async def wrong_method(request: Request, _: Exception) -> JSONResponse:
        # Starlette's own answer names only the methods of the first route that has this path.
        paths = app.openapi()["paths"]
        listed = next((paths[path] for path in paths if compile_path(path)[0].match(request.scope["path"])), ["get"])
        allowed = ", ".join(listed).upper()
        return problem(405, f"this path takes only {allowed}", {"Allow": allowed})

    return app
