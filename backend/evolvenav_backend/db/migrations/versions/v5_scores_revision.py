"""A counter by which a server knows whether its lists of verdicts still hold."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    table = op.create_table(
        "revision", sa.Column("id", sa.String, primary_key=True), sa.Column("number", sa.Integer, nullable=False)
    )
    op.bulk_insert(table, [{"id": "scores", "number": 0}])
