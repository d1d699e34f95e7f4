import { DataTypes, Sequelize } from "sequelize";

// DataTypes.ABSTRACT is a proxy, whose subclasses would lose their own methods.
class ObjectIdType extends DataTypes.ABSTRACT.prototype.constructor {
  key = "objectid";

  _stringify(id) {
    return String(id).toLowerCase();
  }
}
const OBJECTID = new ObjectIdType();

export const db = new Sequelize({
  dialect: "postgres",
  host: process.env.PGHOST,
  port: process.env.PGPORT,
  database: process.env.PGDATABASE,
  define: { timestamps: false, underscored: true },
  logging: false,
});

const key = () => ({ type: OBJECTID, primaryKey: true, defaultValue: db.fn("objectid_generate") });

export const Post = db.define("post", {
  id: key(),
  title: { type: DataTypes.TEXT, allowNull: false },
  readers: { type: DataTypes.ARRAY(OBJECTID), allowNull: false, defaultValue: [] },
});
export const Comment = db.define("comment", { id: key() });
Comment.belongsTo(Post, { foreignKey: { allowNull: false } });
