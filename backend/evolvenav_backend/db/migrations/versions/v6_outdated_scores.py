"""Lists the runs and leaderboard files of CVDN, whose scores were measured to the goal room."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.create_table("outdated", sa.Column("id", sa.String, primary_key=True))
    op.execute("INSERT INTO outdated SELECT id FROM run WHERE dataset = 'cvdn' AND success IS NOT NULL")
    op.execute("INSERT INTO outdated SELECT id FROM results WHERE dataset = 'cvdn'")
