"""What routes share, injected by type."""

from typing import Annotated

from fastapi import Depends, Request

from evolvenav_backend.stepper import Stepper
from evolvenav_world.world import World


async def _stepper(request: Request) -> Stepper:
    return request.app.state.stepper


async def _world(request: Request) -> World:
    return request.app.state.stepper.world


StepperDep = Annotated[Stepper, Depends(_stepper)]
WorldDep = Annotated[World, Depends(_world)]
