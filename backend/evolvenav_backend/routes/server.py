"""What the server says about itself."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from evolvenav_backend import monitoring
from evolvenav_backend.dependencies import ServicesDep, Visitor
from evolvenav_backend.schemas.common import Health, Limits

router = APIRouter(tags=["server"])


@router.get("/health", responses={503: {"model": Health, "description": "The agent is loading, or steps would fail."}})
def read_health(services: ServicesDep, response: Response) -> Health:
    worker, problem = services.scheduler.worker, services.probe.problem()
    if problem or not worker:
        response.status_code, response.headers["Retry-After"] = 503, "1"
    return Health(
        status="failing" if problem else "ready" if worker else "loading",
        detail=problem,
        checkpoint=services.scheduler.checkpoint,
        checkpoint_digest=worker.agent.digest if worker else None,
        device=worker.device if worker else None,
    )


@router.get("/limits")
async def read_limits(visitor: Visitor) -> Limits:
    return Limits(may_upload=visitor is None)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(services: ServicesDep) -> Response:
    """For Prometheus."""
    monitoring.WAITING_STEPS.set(services.scheduler.waiting)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
