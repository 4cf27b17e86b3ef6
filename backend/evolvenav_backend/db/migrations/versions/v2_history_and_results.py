"""A summary of each run, and leaderboard files."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    columns: list[sa.Column] = [
        *(sa.Column(name, sa.String) for name in ("checkpoint", "visitor", "ending")),
        sa.Column("step_count", sa.Integer, nullable=False, server_default="0"),
        sa.Column("guided", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("success", sa.Boolean),
        sa.Column("error_m", sa.Float),
    ]
    for column in columns:
        op.add_column("run", column)
    _summarise_runs()
    op.create_index("ix_run_created_at", "run", ["created_at"])
    op.create_index("ix_run_visitor", "run", ["visitor"])
    op.create_index("ix_run_episode", "run", ["episode", "dataset", "split"])
    op.create_table(
        "results",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, index=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("name", "dataset", "split")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("episodes", "missing")),
        sa.Column("metrics", sa.JSON),
    )
    op.create_table(
        "trajectory",
        sa.Column("results_id", sa.String, sa.ForeignKey("results.id"), primary_key=True),
        sa.Column("episode", sa.String, primary_key=True),
        sa.Column("path", sa.JSON, nullable=False),
        sa.Column("metrics", sa.JSON),
    )


def _summarise_runs() -> None:
    run = sa.table("run", *map(sa.column, ("id", "step_count", "guided", "ending", "success", "error_m")))
    step = sa.table("step", sa.column("run_id"), sa.column("number"), sa.column("answer", sa.JSON))
    own, answer = step.c.run_id == run.c.id, step.c.answer

    def last(value: sa.ColumnElement) -> sa.ScalarSelect:
        return sa.select(value).where(own).order_by(step.c.number.desc()).limit(1).scalar_subquery()

    op.execute(
        run.update().values(
            step_count=last(step.c.number + 1),
            guided=sa.exists().where(own, answer["overridden"].as_boolean()),
            ending=last(answer["outcome"].as_string()),
            success=last(answer["metrics"]["sr"].as_float() > 0),
            error_m=last(answer["metrics"]["ne"].as_float()),
        )
    )
