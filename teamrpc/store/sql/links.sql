-- name: of_member
SELECT * FROM links WHERE member = :member;

-- name: all
SELECT * FROM links;

-- name: ringing
SELECT id FROM links WHERE (rings = 1 AND member = :member) OR changes = :changes;

-- name: forget
DELETE FROM links WHERE member = :member;
