import "../objectid.js";

// node-postgres takes what is left out here from PGHOST and the like.
export default { client: "pg", connection: {} };
