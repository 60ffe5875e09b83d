-- name: by_id
SELECT * FROM cards WHERE id = :id;

-- name: all
SELECT * FROM cards;

-- name: states
SELECT id, lane, stage, holder, source, landed_at, waits_on, parent FROM cards WHERE id > :after ORDER BY id LIMIT :limit;

-- name: held_by
SELECT * FROM cards WHERE holder = :holder ORDER BY sort_key;

-- name: leased_by
SELECT * FROM cards WHERE leased = 1 AND holder = :holder;

-- name: first_workable
SELECT * FROM cards WHERE holder = :holder AND sort_key > :after AND lane IN ('plan', 'execute') AND waits_on IS NULL
ORDER BY sort_key LIMIT 8;

-- name: signed
SELECT * FROM cards WHERE approval IS NOT NULL AND lane <> 'done';

-- name: watched
SELECT * FROM cards WHERE watched = 1;

-- name: unlanded
SELECT * FROM cards WHERE stage = 'unlanded';

-- name: submissions
SELECT id, work, moved_at FROM cards WHERE stage = 'unlanded';

-- name: unrecorded
SELECT * FROM cards WHERE unrecorded = 1;

-- name: landed_by_commit
SELECT * FROM cards WHERE stage = 'done' AND work LIKE '%"landed"%';

-- name: in_stage
SELECT * FROM cards WHERE stage = :stage AND sort_key > :after ORDER BY sort_key LIMIT :limit;

-- name: lines_in_stage
SELECT id, title, fields, missing, lane, holder, waits_on, open_children, landed_children, landed_at, sort_key
FROM cards WHERE stage = :stage AND sort_key > :after ORDER BY sort_key LIMIT :limit;

-- name: keys_in_stage
SELECT sort_key FROM cards WHERE stage = :stage AND sort_key > :after ORDER BY sort_key LIMIT :limit;

-- name: unwatched_ready
SELECT id, title, rev, created_at, moved_at, (SELECT count(*) FROM blockers WHERE blocker = cards.id) AS holds_up
FROM cards WHERE stage = 'ready' AND watched = 0 ORDER BY sort_key LIMIT :limit;

-- name: pools
-- Each pool with its best sort_key, by one index seek for each pool however many cards it has.
WITH RECURSIVE pools (pool) AS (
  SELECT min(pool) FROM cards WHERE pool IS NOT NULL
  UNION ALL
  SELECT (SELECT min(pool) FROM cards WHERE cards.pool > pools.pool) FROM pools WHERE pools.pool IS NOT NULL
)
SELECT pool, (SELECT min(sort_key) FROM cards WHERE cards.pool = pools.pool) AS sort_key FROM pools WHERE pool IS NOT NULL;

-- name: in_pool
SELECT * FROM cards WHERE pool = :pool ORDER BY sort_key LIMIT :limit;

-- name: maybe_abandoned
-- Leases that may have run out: those whose holders have not called, are gone, or have a connection that stopped beating.
-- A card that has come back to its author counts as leased.
WITH away (id) AS (
  SELECT id FROM members WHERE called_at <= :lease_start OR gone_at <= :grace_start
  UNION ALL SELECT member FROM links WHERE beat_at <= :grace_start
)
SELECT * FROM cards WHERE leased = 1 AND holder IN (SELECT id FROM away)
UNION ALL SELECT * FROM cards WHERE returned = 1 AND holder IN (SELECT id FROM away);

-- name: source_page
SELECT * FROM cards WHERE missing = 0 AND lane <> 'dropped' AND (source = 'board') = :own AND position > :after
ORDER BY position LIMIT :limit;

-- name: last_notes
SELECT author, at, text FROM notes WHERE card = :card ORDER BY id DESC LIMIT :limit;

-- name: any_held_by
SELECT sort_key FROM cards WHERE holder = :holder LIMIT 1;
