-- name: exact
SELECT * FROM holds WHERE id = :path;

-- name: between
SELECT * FROM holds WHERE id >= :low AND id < :high ORDER BY id;

-- name: all
SELECT * FROM holds ORDER BY id;

-- name: of_member
SELECT id FROM holds WHERE member = :member ORDER BY id;
