from bson import ObjectId
from models import Comment, Post, engine
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

post = ObjectId("507f1f77bcf86cd799439011")
pair = [ObjectId("650000000000000000000e12"), ObjectId("ffffffff0000000000000000")]

with Session(engine) as session:
    generated = Post(title="default")
    session.add_all([generated, Post(id=post, title="value", readers=pair)])
    session.execute(insert(Post), [{"id": id, "title": "bulk"} for id in pair])
    session.add(Comment(post_id=post))
    session.commit()
    print("generated:", generated.id)

    found = session.get_one(Post, post)
    print("by id:", found.id, *found.readers)
    ids = select(Post.id).order_by(Post.id)
    print("by list:", *session.scalars(ids.where(Post.id.in_(pair))))
    print("by reader:", *session.scalars(ids.where(Post.readers.contains(pair[:1]))))
    print("joined:", *session.scalars(ids.join(Comment)))
