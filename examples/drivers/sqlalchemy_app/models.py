import psycopg
from column_type import ObjectIdType
from psycopg.types import TypeInfo
from sqlalchemy import ForeignKey, create_engine, event, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

NEW_ID = text("objectid_generate()")


class Base(DeclarativeBase):
    pass


class Post(Base):
    __tablename__ = "posts"
    id: Mapped[str] = mapped_column(ObjectIdType, primary_key=True, server_default=NEW_ID)
    title: Mapped[str]
    readers: Mapped[list[str]] = mapped_column(ARRAY(ObjectIdType), server_default="{}")


class Comment(Base):
    __tablename__ = "comments"
    id: Mapped[str] = mapped_column(ObjectIdType, primary_key=True, server_default=NEW_ID)
    post_id: Mapped[str] = mapped_column(ForeignKey("posts.id"))


engine = create_engine("postgresql+psycopg://")


@event.listens_for(engine, "connect")
def read_arrays_as_lists(db: psycopg.Connection, _record: object) -> None:
    objectid = TypeInfo.fetch(db, "objectid")
    assert objectid, "run CREATE EXTENSION objectid"
    objectid.register(db)
