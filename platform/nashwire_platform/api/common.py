"""What the routes share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from msgspec.json import encode

from nashwire_platform.runtime.hub import Hub
from nashwire_platform.store import Damaged
from nashwire_schemas.runs import RunInfo


async def _hub(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


TheHub = Annotated[Hub, Depends(_hub)]
Offset = Annotated[int, Query(ge=0, le=2**40, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=100_000, description="The most to give.")]


@dataclass
class Problem:
    """Why a request was refused, and what to do about it."""

    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def sound_info(hub: Hub, run_id: str) -> RunInfo:
    """The run's info. No part of a damaged run is served."""
    if (info := hub.info(run_id)).status == "damaged":
        raise Damaged(info.error)
    return info


def as_json(value: Any) -> Response:
    """Encode a value that already has its route's `response_model`, many times faster than FastAPI would."""
    return Response(encode(value), media_type="application/json")
