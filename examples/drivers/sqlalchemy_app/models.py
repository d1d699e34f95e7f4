import psycopg
from column_type import ObjectIdType, to_hex
from psycopg.types import TypeInfo
from sqlalchemy import ForeignKey, create_engine, event, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, validates

NEW_ID = text("objectid_generate()")


class Base(DeclarativeBase):
    pass


class HasObjectId:
    id: Mapped[str] = mapped_column(ObjectIdType, primary_key=True, server_default=NEW_ID)

    # A session knows an object by its key, which must be spelled as the server returns it.
    @validates("id")
    def spell_as_hex(self, _name: str, id: object) -> str | None:
        return to_hex(id)


class Post(HasObjectId, Base):
    __tablename__ = "posts"
    title: Mapped[str]
    readers: Mapped[list[str]] = mapped_column(ARRAY(ObjectIdType), server_default="{}")


class Comment(HasObjectId, Base):
    __tablename__ = "comments"
    post_id: Mapped[str] = mapped_column(ForeignKey("posts.id"))


engine = create_engine("postgresql+psycopg://")


@event.listens_for(engine, "connect")
def read_arrays_as_lists(db: psycopg.Connection, _record: object) -> None:
    objectid = TypeInfo.fetch(db, "objectid")
    assert objectid, "objectid is not installed in this database"
    objectid.register(db)
