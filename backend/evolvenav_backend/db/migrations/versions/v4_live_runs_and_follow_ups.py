"""Live runs' observations, follow-ups, idempotency keys, and how much visitors have stored."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("run", sa.Column("live", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("run", sa.Column("follow_ups", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("run", sa.Column("visitor_bytes", sa.BigInteger, nullable=False, server_default="0"))
    op.create_index("ix_run_visitor_bytes", "run", ["visitor_bytes"])
    for name in ("request_key", "request_digest"):
        op.add_column("step", sa.Column(name, sa.String))
    op.create_index("ix_step_request_key", "step", ["request_key"], unique=True)
    op.create_table(
        "observation",
        sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("pose", sa.JSON, nullable=False),
        sa.Column("captions", sa.JSON, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("arrays", sa.LargeBinary, nullable=False),
        sa.Column("jpeg", sa.LargeBinary, nullable=False),
    )
