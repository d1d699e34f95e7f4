import { DataTypes, Op, Sequelize } from "sequelize";
import { toHex } from "../objectid.js";

// DataTypes.ABSTRACT is a proxy, whose subclasses would lose their own methods.
class ObjectIdType extends DataTypes.ABSTRACT.prototype.constructor {
  key = "objectid";

  _stringify(id) {
    return toHex(id);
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

// For NOT IN, the plain SQL edition would check every id again for each row.
const generator = db.getQueryInterface().queryGenerator;
const condition = generator._whereParseSingleValueObject.bind(generator);
generator._whereParseSingleValueObject = (column, field, operator, ids, options) => {
  const isNotIn = [Op.notIn, Op.not].includes(operator) && Array.isArray(ids) && ids.length > 0;
  return isNotIn && field?.type?.key === OBJECTID.key
    ? `NOT (${condition(column, field, Op.in, ids, options)})`
    : condition(column, field, operator, ids, options);
};

const key = () => ({ type: OBJECTID, primaryKey: true, defaultValue: db.fn("objectid_generate") });

export const Post = db.define("post", {
  id: key(),
  title: { type: DataTypes.TEXT, allowNull: false },
  readers: { type: DataTypes.ARRAY(OBJECTID), allowNull: false, defaultValue: [] },
});
export const Comment = db.define("comment", { id: key() });
Comment.belongsTo(Post, { foreignKey: { allowNull: false } });
