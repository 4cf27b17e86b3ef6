"""Runs and their steps."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "run",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("building", "instruction", "start")),
        sa.Column("heading_rad", sa.Float, nullable=False),
        sa.Column("max_steps", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String) for name in ("dataset", "split", "episode")),
    )
    op.create_table(
        "step",
        sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("answer", sa.JSON, nullable=False),
    )
