-- name: dependents
SELECT cards.* FROM blockers JOIN cards ON cards.id = blockers.card WHERE blockers.blocker = :blocker;

-- name: hurrying
-- The dependents that may be hurried or under way.
SELECT cards.* FROM blockers JOIN cards ON cards.id = blockers.card
WHERE blockers.blocker = :blocker AND (hurried IS NOT NULL OR watched = 1);

-- name: dependent_ids
SELECT card FROM blockers WHERE blocker = :blocker ORDER BY card LIMIT :limit;

-- name: count_dependents
SELECT count(*) AS dependents FROM blockers WHERE blocker = :blocker;

-- name: all
SELECT card, blocker FROM blockers;

-- name: unlink
DELETE FROM blockers WHERE card = :card;
