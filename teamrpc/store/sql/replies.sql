-- name: by_id
SELECT * FROM replies WHERE id = :id;

-- name: prune
DELETE FROM replies WHERE at < :before;
