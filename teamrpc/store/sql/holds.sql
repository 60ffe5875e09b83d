-- name: exact
SELECT * FROM holds WHERE path_key = :key;

-- name: between
SELECT * FROM holds WHERE path_key >= :low AND path_key < :high;

-- name: without_key
SELECT id FROM holds WHERE path_key IS NULL;

-- name: all
SELECT * FROM holds ORDER BY id;

-- name: of_member
SELECT id FROM holds WHERE member = :member ORDER BY id;

-- name: end_with_card
DELETE FROM holds WHERE card = :card;
