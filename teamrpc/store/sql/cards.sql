-- name: by_id
SELECT * FROM cards WHERE id = :id;

-- name: all
SELECT * FROM cards;

-- name: states
SELECT id, lane, stage, holder, source, landed_at, waits_on FROM cards WHERE id > :after ORDER BY id LIMIT :limit;

-- name: held_by
SELECT * FROM cards WHERE holder = :holder ORDER BY place;

-- name: leased_by
SELECT * FROM cards WHERE leased = 1 AND holder = :holder;

-- name: first_workable
SELECT * FROM cards WHERE holder = :holder AND place > :after AND lane IN ('plan', 'execute') AND waits_on IS NULL
ORDER BY place LIMIT 8;

-- name: signed
SELECT * FROM cards WHERE approval IS NOT NULL AND lane <> 'done';

-- name: watched
SELECT * FROM cards WHERE watched = 1;

-- name: unlanded_blockers
SELECT * FROM cards WHERE stage = 'unlanded' AND EXISTS (SELECT 1 FROM blockers WHERE blocker = cards.id);

-- name: in_stage
SELECT * FROM cards WHERE stage = :stage AND place > :after ORDER BY place LIMIT :limit;

-- name: lines_in_stage
SELECT id, title, fields, missing, lane, holder, waits_on, place
FROM cards WHERE stage = :stage AND place > :after ORDER BY place LIMIT :limit;

-- name: places_in_stage
SELECT place FROM cards WHERE stage = :stage AND place > :after ORDER BY place LIMIT :limit;

-- name: unwatched_ready
SELECT id, title, created_at, moved_at, (SELECT count(*) FROM blockers WHERE blocker = cards.id) AS holds_up
FROM cards WHERE stage = 'ready' AND watched = 0 ORDER BY place LIMIT :limit;

-- name: places_held_by
SELECT id, stage, place FROM cards
WHERE holder = :holder AND (search LIKE :pattern ESCAPE '!' OR lower(description) LIKE :pattern ESCAPE '!')
ORDER BY place;

-- name: places_matching
SELECT id, place FROM cards
WHERE stage = :stage AND place > :after
  AND (search LIKE :pattern ESCAPE '!' OR lower(description) LIKE :pattern ESCAPE '!')
ORDER BY place LIMIT :limit;

-- name: count_matching
SELECT count(*) FROM cards
WHERE stage = :stage AND (search LIKE :pattern ESCAPE '!' OR lower(description) LIKE :pattern ESCAPE '!');

-- name: pools
-- Each pool with its best place, by one index seek for each pool however many cards it has.
WITH RECURSIVE pools (pool) AS (
  SELECT min(pool) FROM cards WHERE pool IS NOT NULL
  UNION ALL
  SELECT (SELECT min(pool) FROM cards WHERE cards.pool > pools.pool) FROM pools WHERE pools.pool IS NOT NULL
)
SELECT pool, (SELECT min(place) FROM cards WHERE cards.pool = pools.pool) AS place FROM pools WHERE pool IS NOT NULL;

-- name: in_pool
SELECT * FROM cards WHERE pool = :pool ORDER BY place LIMIT :limit;

-- name: maybe_abandoned
-- A wide net: leases whose holders have not called, are gone, or have a connection that stopped beating.
SELECT * FROM cards WHERE leased = 1 AND holder IN (
  SELECT id FROM members WHERE called_at <= :lease_start OR gone_at <= :grace_start
  UNION ALL SELECT member FROM links WHERE beat_at <= :grace_start
);

-- name: source_page
SELECT * FROM cards WHERE missing = 0 AND lane <> 'dropped' AND (source = 'board') = :own AND position > :after
ORDER BY position LIMIT :limit;

-- name: last_notes
SELECT author, at, text FROM notes WHERE card = :card ORDER BY id DESC LIMIT :limit;

-- name: any_held_by
SELECT place FROM cards WHERE holder = :holder LIMIT 1;
