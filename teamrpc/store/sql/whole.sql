-- name: members
SELECT * FROM members WHERE id > :after ORDER BY id LIMIT :limit;

-- name: identities
SELECT * FROM identities WHERE id > :after ORDER BY id LIMIT :limit;

-- name: cards
SELECT * FROM cards WHERE id > :after ORDER BY id LIMIT :limit;

-- name: commits
SELECT * FROM commits WHERE id > :after ORDER BY id LIMIT :limit;

-- name: adoptions
SELECT * FROM adoptions WHERE id > :after ORDER BY id LIMIT :limit;

-- name: attempts
SELECT * FROM attempts WHERE id > :after ORDER BY id LIMIT :limit;

-- name: notes
SELECT * FROM notes WHERE id > :after ORDER BY id LIMIT :limit;

-- name: events
-- An import is part of this store's past, and not of the board's.
SELECT * FROM events WHERE kind <> 'imported' AND id > :after ORDER BY id LIMIT :limit;

-- name: mail
SELECT * FROM mail WHERE id > :after ORDER BY id LIMIT :limit;

-- name: chatter
SELECT * FROM chatter ORDER BY sender, recipient;

-- name: holds
SELECT * FROM holds WHERE id > :after ORDER BY id LIMIT :limit;

-- name: replies
SELECT * FROM replies WHERE id > :after ORDER BY id LIMIT :limit;

-- name: first_own_act
-- Joining, and what a source lists, are no history: a board has them as soon as anybody looks at it.
SELECT id FROM events
WHERE (actor IS NOT NULL AND card IS NOT NULL) OR kind IN ('added', 'adopted', 'held', 'sent', 'asked') LIMIT 1;
