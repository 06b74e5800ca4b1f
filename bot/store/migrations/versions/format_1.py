"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "agenda",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("set_at", sa.Double(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("ran_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("bot", "job"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "bots",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "changes",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("serial", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("last_number", sa.BigInteger(), nullable=False),
        sa.Column("removed", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "serial"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counters",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "deliveries",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("draft", sa.Integer(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("visibility", sa.Text(), nullable=False),
        sa.Column("warning", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("tried_at", sa.Double(), nullable=True),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "draft", "target"),
        sqlite_with_rowid=False,
    )
    op.create_index("deliveries_by_ref", "deliveries", ["bot", "ref"])
    op.create_index("deliveries_by_state", "deliveries", ["bot", "state"])
    op.create_table(
        "drafts",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("edited", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("envelope", sa.JSON(), nullable=True),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("addressee", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "id"),
        sqlite_with_rowid=False,
    )
    op.create_index("drafts_by_fingerprint", "drafts", ["bot", "fingerprint"])
    op.create_index("drafts_by_state", "drafts", ["bot", "state"])
    op.create_index("drafts_by_thread", "drafts", ["bot", "thread"])
    op.create_table(
        "forgotten",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "digest"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mentions",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("network", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("parent_ref", sa.Text(), nullable=False),
        sa.Column("envelope", sa.JSON(), nullable=False),
        sa.Column("subjects", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("answered_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("bot", "network", "ref"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "notes",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "originals",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("unlisted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "number"),
        sqlite_with_rowid=False,
    )
    op.create_index("originals_by_id", "originals", ["bot", "id"], unique=True)
    op.create_table(
        "pieces",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("draft", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("original", sa.BigInteger(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "draft", "position"),
        sqlite_with_rowid=False,
    )
    op.create_index("pieces_by_original", "pieces", ["bot", "original"])
    op.create_table(
        "sources",
        sa.Column("bot", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.Column("erased", sa.Text(), nullable=False),
        sa.Column("address", sa.JSON(), nullable=True),
        sa.Column("profile_ref", sa.Text(), nullable=False),
        sa.Column("cursor", sa.JSON(), nullable=True),
        sa.Column("export_network", sa.Text(), nullable=False),
        sa.Column("export_newest", sa.Text(), nullable=False),
        sa.Column("claimed", sa.BigInteger(), nullable=True),
        sa.Column("listed", sa.Integer(), nullable=True),
        sa.Column("partial", sa.Text(), nullable=False),
        sa.Column("profiled_at", sa.Double(), nullable=True),
        sa.Column("swept_to", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("bot", "number"),
        sqlite_with_rowid=False,
    )
    op.create_index("sources_by_id", "sources", ["bot", "id"], unique=True)
