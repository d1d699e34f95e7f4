import type { ObjectId } from "bson";
import { Column, DataSource, Entity, JoinColumn, ManyToOne, PrimaryColumn } from "typeorm";
import { objectid, supportObjectId } from "./column-type.js";

@Entity("posts")
export class Post {
  @PrimaryColumn({ ...objectid, default: () => "objectid_generate()" })
  id!: ObjectId;

  @Column({ type: "text" })
  title!: string;

  @Column({ ...objectid, array: true, default: [] })
  readers!: ObjectId[];
}

@Entity("comments")
export class Comment {
  @PrimaryColumn({ ...objectid, default: () => "objectid_generate()" })
  id!: ObjectId;

  @ManyToOne(() => Post, { nullable: false })
  @JoinColumn({ name: "post_id" })
  post!: Post;
}

export const db = new DataSource({ type: "postgres", entities: [Post, Comment] });
supportObjectId(db);
