from typing import Any

import psycopg
from psycopg.types import TypeInfo
from sqlalchemy import create_engine, event, func, insert, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.types import UserDefinedType

post = "507f1f77bcf86cd799439011"
pair = ["650000000000000000000e12", "ffffffff0000000000000000"]


class ObjectId(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "objectid"


class Base(DeclarativeBase):
    pass


class Post(Base):
    __tablename__ = "posts"
    id: Mapped[str] = mapped_column(
        ObjectId, primary_key=True, server_default=func.objectid_generate()
    )
    title: Mapped[str]
    readers: Mapped[list[str]] = mapped_column(ARRAY(ObjectId), server_default="{}")


engine = create_engine("postgresql+psycopg://")


@event.listens_for(engine, "connect")
def read_arrays_as_lists(db: psycopg.Connection, _record: object) -> None:
    objectid = TypeInfo.fetch(db, "objectid")
    assert objectid, "run CREATE EXTENSION objectid"
    objectid.register(db)


Base.metadata.create_all(engine)
with Session(engine) as session:
    generated = Post(title="default")
    session.add_all([generated, Post(id=post, title="value", readers=pair)])
    session.execute(insert(Post), [{"id": id, "title": "bulk"} for id in pair])
    session.commit()
    print("generated:", generated.id)

    found = session.get_one(Post, post)
    print("by id:", found.id, *found.readers)
    ids = select(Post.id).order_by(Post.id)
    print("by list:", *session.scalars(ids.where(Post.id.in_(pair))))
    print("by reader:", *session.scalars(ids.where(Post.readers.contains(pair[:1]))))
