CREATE TABLE posts (
    id      objectid PRIMARY KEY DEFAULT objectid_generate(),
    title   text NOT NULL,
    readers objectid[] NOT NULL DEFAULT '{}'
);
CREATE TABLE comments (
    id      objectid PRIMARY KEY DEFAULT objectid_generate(),
    post_id objectid NOT NULL REFERENCES posts
);
