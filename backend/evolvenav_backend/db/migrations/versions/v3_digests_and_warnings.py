"""Which weights and building a run had, a leaderboard file's warnings, and a table for the health check."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    for name in ("checkpoint_digest", "building_digest", "branched_from"):
        op.add_column("run", sa.Column(name, sa.String))
    op.add_column("run", sa.Column("inherited_steps", sa.Integer, nullable=False, server_default="0"))
    op.add_column("results", sa.Column("warnings", sa.JSON, nullable=False, server_default="[]"))
    op.create_table(
        "probe",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("filler", sa.LargeBinary, nullable=False),
    )
