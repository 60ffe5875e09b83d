-- name: attempts
SELECT * FROM attempts WHERE ended_at IS NULL OR ended_at >= :since ORDER BY id;

-- name: pauses
SELECT * FROM pauses WHERE ends_at >= :since ORDER BY began_at DESC LIMIT :limit;

-- name: landed
-- A card that was already done when it came from a source or a backlog is no news.
SELECT id, title, done_by, landed_at FROM cards WHERE id IN (
  SELECT id FROM cards WHERE landed_at >= :since AND landed_at > created_at AND lane = 'done' ORDER BY landed_at DESC LIMIT :limit
) ORDER BY landed_at DESC;

-- name: count_landed
SELECT count(*) FROM cards WHERE landed_at >= :since AND landed_at > created_at AND lane = 'done';

-- name: came_back
-- The author is whoever last submitted it. A signer closes a card "for" its holder.
SELECT back.*, cards.title, cards.stage, (
  SELECT actor FROM events WHERE card = back.card AND id < back.id
    AND (kind IN ('submitted', 'contracted') OR (kind = 'done' AND substr(detail, 1, 4) <> 'for '))
  ORDER BY id DESC LIMIT 1
) AS author
FROM events AS back JOIN cards ON cards.id = back.card
WHERE kind IN ('done', 'verified', 'landed', 'returned', 'rejected', 'retaken') AND kind = :kind AND at >= :since
ORDER BY at DESC LIMIT :limit;
